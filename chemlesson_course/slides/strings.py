"""The text of the page that does not come from the notebook."""

STRINGS = {
    "keys": "→ or Page Down: next slide · ← or Page Up: previous slide · F: full screen",
    "previous": "Previous slide",
    "next": "Next slide",
    "full_screen": "Full screen",
    "figure": "Figure for:",
    "starting": "The panel is not live yet. It starts in a few seconds.",
    "computing": "Computing the new picture…",
    "failed": "The panel cannot draw this picture.",
    "stopped": "The panel is not live, because its server has stopped. "
    "Run the present command again, and open the address that it prints.",
}
