// The module federation container that JupyterLab loads. It is written by hand, so nothing is built.
(() => {
  const entryUrl = new URL(document.currentScript.src);
  // The query holds a digest of the files, so that a browser never uses a cached older release.
  const getUrl = name => new URL(name + entryUrl.search, entryUrl).href;
  const link = Object.assign(document.createElement("link"), { rel: "stylesheet" });
  link.href = getUrl("style.css");
  document.head.append(link);
  let sharedModules;

  async function importShared(name) {
    const [module] = Object.values(sharedModules[name]);
    return (await module.get())();
  }

  (window._JUPYTERLAB ??= {})["chemlesson-live"] = {
    init(scope) {
      sharedModules = scope;
    },
    async get() {
      const { createPlugin } = await import(getUrl("plugin.js"));
      return () => ({ __esModule: true, default: createPlugin(importShared) });
    },
  };
})();
