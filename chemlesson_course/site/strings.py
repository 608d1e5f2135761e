"""The text of the site that does not come from the notebooks. Each is a catalog entry."""

STRINGS = {
    "title": "Can this model be trusted?",
    "introduction": "Twelve lessons on when a PLS, PCR or PLS-DA model can be trusted. "
    "They work in a browser, with nothing to install.",
    "core": "The core path",
    "rest": "More lessons",
    "index": "All lessons",
    "edition": "This is the web edition. Its sliders switch between stored pictures, and some "
    "have fewer steps than in the notebook. To run or change the code, use the notebook.",
    "translation": "The Chinese edition was translated by a language model, and has had no "
    "review by a native speaker. Figures and program output are in English.",
    "credits": "Data sets and credits",
    "credits_text": "The lessons use five public data sets. Each stays under its own terms.",
    "code": "Code",
    "figure": "Figure for:",
    "marking": "To have your answer marked, use the notebook.",
    "computing": "Loading the picture…",
    "failed": "The picture for these settings is missing. Check the connection, or copy the "
    "whole site again.",
    "no_script": "The sliders need JavaScript.",
}
