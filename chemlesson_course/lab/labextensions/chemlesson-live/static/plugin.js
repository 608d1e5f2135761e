// Runs a lesson's setup and panel cells when it opens, and labels panels that cannot respond.
// The server lists the code that may run (see autorun.py). No text from the notebook is executed.

const CONFIG = JSON.parse(document.getElementById("jupyter-config-data").textContent).chemlesson;
const WIDGET_VIEW = "application/vnd.jupyter.widget-view+json";
const MODEL_ID_KEY = "chemlesson_model_id"; // in the metadata of an output without its widget
const OUTPUT_TYPES = ["stream", "display_data", "execute_result", "error"];

function getLessonName(path) {
  return path.replace(/_new\d+\.ipynb$/, ".ipynb");
}

/** Return the setup and panel cells of the shipped lesson that `path` is a copy of, if any. */
function getShippedCells(path) {
  const fileName = getLessonName(path);
  return Object.hasOwn(CONFIG.lessons, fileName) ? CONFIG.lessons[fileName] : undefined;
}

/** Return a Python expression that calls a function of kernel_state.py, and binds no name. */
function formatKernelCall(name, ...parameters) {
  const module = `__import__("runpy").run_path(${JSON.stringify(CONFIG.kernelScript)})`;
  return `${module}["${name}"](${parameters.map(value => JSON.stringify(value))})`;
}

/** Replace each widget that `isStale(modelId, output)` selects by its stored image or text. */
function detachWidgets(cell, isStale) {
  for (const [index, output] of cell.model.outputs.toJSON().entries()) {
    const { [WIDGET_VIEW]: view, ...data } = output.data ?? {};
    if (view && isStale(view.model_id, output)) {
      const metadata = { ...output.metadata, [MODEL_ID_KEY]: view.model_id };
      cell.model.outputs.set(index, { ...output, data, metadata });
    }
  }
}

/** Display the kernel's widget `modelId` in output `index` of the cell. */
function attachWidget(cell, index, modelId) {
  const outputs = cell.model.outputs.toJSON();
  outputs[index] ??= { output_type: "display_data", data: {}, metadata: {} };
  // Only a trusted cell displays widgets, and trust must not extend to HTML from the file.
  for (const { data = {} } of cell.model.trusted ? [] : outputs) {
    for (const mimeType of Object.keys(data)) {
      if (!["text/plain", "image/png"].includes(mimeType)) delete data[mimeType];
    }
  }
  outputs[index].data[WIDGET_VIEW] = { model_id: modelId, version_major: 2, version_minor: 0 };
  delete outputs[index].metadata?.[MODEL_ID_KEY];
  replaceOutputs(cell, outputs);
}

function replaceOutputs(cell, outputs) {
  cell.model.outputs.clear();
  cell.model.trusted = true;
  for (const output of outputs) cell.model.outputs.add(output);
}

function getOutputModels(cell) {
  const { outputs } = cell.model;
  return Array.from({ length: outputs.length }, (_, index) => outputs.get(index));
}

/** Show `text` over the cell's output, or remove the message if `text` is undefined. */
function showMessage(cell, text) {
  let element = cell.outputArea.node.querySelector(":scope > .chemlesson-status");
  if (!text) return element?.remove();
  if (!element) {
    element = Object.assign(document.createElement("div"), { className: "chemlesson-status" });
    element.role = "status";
    cell.outputArea.node.append(element);
  }
  if (element.textContent !== text) element.textContent = text;
}

/** Keeps the panels of one open notebook in step with its kernel. */
class PanelController {
  isDisposed = false;
  #notebook;
  #context;
  #state = "starting"; // or "ready", "stopped", "disconnected"
  #generation = 0; // incremented to cancel a synchronization that is in progress
  #userRequestCount = 0;
  #setupFaults = new Map(); // from a shipped panel to its key in CONFIG.messages

  constructor(notebook, context) {
    this.#notebook = notebook;
    this.#context = context;
    this.#start().catch(console.error);
  }

  dispose() {
    this.isDisposed = true;
    this.#generation++;
  }

  get #kernel() {
    return this.#context.sessionContext.session?.kernel;
  }

  get #codeCells() {
    return this.#notebook.widgets.filter(cell => cell.model?.type === "code");
  }

  get #shippedCells() {
    return getShippedCells(this.#context.path) ?? [];
  }

  #findUneditedCell({ source }) {
    return this.#codeCells.find(cell => cell.model.sharedModel.getSource() === source);
  }

  async #start() {
    const { sessionContext: session, model } = this.#context;
    this.#render();
    await this.#context.ready;
    model.metadataChanged.connect((_, { key, oldValue, newValue }) => {
      // JupyterLab stores the version of each kernel that starts, and then sets the dirty flag.
      const isKernelInfo = ["language_info", "kernelspec"].includes(key);
      if (!isKernelInfo || oldValue?.name !== newValue?.name) return;
      if (!model.dirty && this.#shippedCells.length) queueMicrotask(() => (model.dirty = false));
    });
    model.contentChanged.connect(() => requestAnimationFrame(() => this.#render()));
    this.#reset("starting");
    session.kernelChanged.connect((_, { oldValue, newValue }) => {
      if (oldValue?.id !== newValue?.id || !newValue) this.#reset(newValue ? "starting" : "stopped");
      this.#synchronize();
    });
    session.statusChanged.connect((_, status) => {
      if (status === "dead") this.#reset("stopped");
      if (status.endsWith("restarting")) this.#reset("starting");
    });
    session.connectionStatusChanged.connect((_, status) => {
      if (status === "connected") return this.#synchronize();
      // A restart reconnects too.
      if (this.#state === "ready" || (this.#state === "starting" && status === "disconnected")) {
        this.#setState("disconnected");
      }
    });
    await session.ready;
    if (this.#kernel) this.#synchronize();
    else this.#reset("stopped");
  }

  #setState(state) {
    this.#state = state;
    this.#render();
  }

  /** Detach the widgets, before JupyterLab can report that their models do not exist. */
  #reset(state) {
    if (this.isDisposed) return;
    this.#generation++;
    const isLesson = Boolean(getShippedCells(this.#context.path));
    this.#preserveDirtyFlag(() => {
      for (const cell of this.#codeCells) {
        detachWidgets(cell, (_, output) => isLesson || "image/png" in output.data);
      }
    });
    this.#setState(state);
  }

  /** Change outputs without triggering an autosave, which could conflict with another tab's edits. */
  #preserveDirtyFlag(updateOutputs) {
    const { model } = this.#context;
    const { dirty } = model;
    updateOutputs();
    model.dirty = dirty;
  }

  #countRequest(_, { msg, direction }) {
    const isRequest = direction === "send" && msg.header.msg_type === "execute_request";
    if (isRequest && msg.metadata.cellId) this.#userRequestCount++;
  }

  /** Reconnect the widgets that the kernel has, and run the cells that it lacks, one at a time. */
  async #synchronize() {
    const kernel = this.#kernel;
    if (!kernel || this.isDisposed) return;
    const generation = ++this.#generation;
    const attemptedCells = new Set();
    kernel.anyMessage.connect(this.#countRequest, this);
    this.#setState("starting");
    try {
      while (generation === this.#generation) {
        const requestCount = this.#userRequestCount;
        const kernelState = await this.#requestKernelState(kernel);
        if (generation !== this.#generation) return;
        // Cells that the student ran meanwhile, as with Run All, make the reply outdated.
        if (!kernelState || requestCount !== this.#userRequestCount) continue;
        this.#preserveDirtyFlag(() => this.#reconnectWidgets(kernelState));
        const shipped = this.#selectNextCell(kernelState.cells, attemptedCells);
        if (!shipped) break;
        attemptedCells.add(shipped);
        await this.#runCell(kernel, shipped);
      }
    } catch (error) {
      if (generation === this.#generation) console.error(error); // otherwise, a restart canceled it
    }
    if (generation !== this.#generation) return;
    this.#setState("ready");
  }

  /** Return the kernel's widgets and the state of each shipped cell, or nothing if aborted. */
  async #requestKernelState(kernel) {
    const sources = this.#shippedCells.map(cell => cell.source);
    let cells = [];
    if (sources.length) {
      const user_expressions = { cells: formatKernelCall("inspect_cells", sources) };
      const request = { code: "", silent: true, store_history: false, user_expressions };
      const { content } = await kernel.requestExecute(request).done;
      if (content.status.startsWith("abort")) return undefined;
      cells = content.user_expressions.cells.data["application/json"];
    }
    const { content } = await kernel.requestCommInfo({ target_name: "jupyter.widget" });
    return { cells, modelIds: new Set(Object.keys(content.comms ?? {})) };
  }

  #reconnectWidgets({ cells, modelIds }) {
    for (const cell of this.#codeCells) {
      detachWidgets(cell, (modelId, { data }) => "image/png" in data && !modelIds.has(modelId));
      for (const [index, { metadata }] of getOutputModels(cell).entries()) {
        if (modelIds.has(metadata[MODEL_ID_KEY])) attachWidget(cell, index, metadata[MODEL_ID_KEY]);
      }
    }
    // After a reload without a save, only the kernel has the identifier of a panel's widget.
    for (const [index, shipped] of this.#shippedCells.entries()) {
      const cell = this.#findUneditedCell(shipped);
      const modelId = cells[index].model_id;
      if (!cell || !modelIds.has(modelId)) continue;
      const outputs = getOutputModels(cell);
      if (outputs.some(({ data }) => WIDGET_VIEW in data)) continue;
      const imageIndex = outputs.findIndex(({ data }) => "image/png" in data);
      attachWidget(cell, imageIndex < 0 ? outputs.length : imageIndex, modelId);
    }
  }

  /** Return the first shipped cell that may run, and record why each panel before it may not. */
  #selectNextCell(cellStates, attemptedCells) {
    let setupFault;
    this.#setupFaults.clear();
    for (const [index, shipped] of this.#shippedCells.entries()) {
      const { status } = cellStates[index];
      if (status === "complete") continue;
      const isUnedited = Boolean(this.#findUneditedCell(shipped));
      const canRun = isUnedited && status === "missing" && !attemptedCells.has(shipped);
      if (canRun && !setupFault) return shipped;
      if (shipped.isPanel) this.#setupFaults.set(shipped, setupFault);
      else setupFault ??= isUnedited ? "setupIncomplete" : "setupEdited";
    }
  }

  /** Run the shipped source. The stored outputs stay until it ends, so that the page is steady. */
  async #runCell(kernel, shipped) {
    const cell = this.#findUneditedCell(shipped);
    const outputs = [];
    const code = formatKernelCall("exclude_working_directory");
    kernel.requestExecute({ code, silent: true, store_history: false });
    const future = kernel.requestExecute({ code: shipped.source, allow_stdin: false });
    future.onIOPub = ({ header: { msg_type }, content: { transient, ...content } }) => {
      if (OUTPUT_TYPES.includes(msg_type)) outputs.push({ ...content, output_type: msg_type });
    };
    const { content } = await future.done;
    if (this.isDisposed || cell.isDisposed || cell.model.executionState === "running") return;
    this.#preserveDirtyFlag(() => {
      replaceOutputs(cell, outputs);
      cell.model.executionCount = content.execution_count ?? null;
    });
  }

  #render() {
    if (this.isDisposed || this.#notebook.isDisposed) return;
    this.#notebook.node.dataset.chemlessonState = this.#state;
    const shippedPanels = this.#shippedCells.filter(shipped => shipped.isPanel);
    for (const cell of this.#codeCells) {
      const source = cell.model.sharedModel.getSource();
      const shipped = shippedPanels.find(({ id, source: shippedSource }) => {
        return shippedSource === source || id === cell.model.id;
      });
      showMessage(cell, CONFIG.messages[this.#selectMessage(cell, shipped)]);
    }
  }

  /** Return the key in CONFIG.messages for a cell, or undefined if it has no panel or its panel works. */
  #selectMessage(cell, shipped) {
    const outputs = getOutputModels(cell);
    const images = outputs.filter(({ data }) => "image/png" in data);
    const isLive = (shipped ? outputs : images).some(({ data }) => WIDGET_VIEW in data);
    const isDetached = images.some(({ metadata }) => MODEL_ID_KEY in metadata);
    if (!shipped && !isLive && !isDetached) return undefined;
    if (["stopped", "disconnected"].includes(this.#state)) return this.#state;
    if (isLive) return undefined; // the panel itself says when it waits for a busy kernel
    if (this.#state === "starting" || cell.model.executionState === "running") return "starting";
    if (outputs.some(({ type }) => type === "error")) return undefined;
    return this.#setupFaults.get(shipped) ?? "notRun";
  }
}

/** If `path` is an outdated copy of a lesson, show a notification that links to the current copy. */
function offerCurrentCopy({ commands }, path) {
  const currentPath = CONFIG.currentCopies[getLessonName(path)];
  if (!getShippedCells(path) || path === currentPath) return;
  const action = { label: currentPath, commandId: "docmanager:open", args: { path: currentPath } };
  const options = { autoClose: false, actions: [action] };
  commands.execute("apputils:notify", { message: CONFIG.messages.outdatedCopy, options });
}

function isLessonNotebook(notebook) {
  return Boolean(getShippedCells(notebook.parent?.context?.path ?? ""));
}

/** In a lesson, make Shift+Enter pass over a collapsed section. Entering it would expand it. */
function skipCollapsedCellsOnAdvance({ NotebookActions }) {
  const { runAndAdvance } = NotebookActions;
  NotebookActions.runAndAdvance = (notebook, ...options) => {
    const { widgets: cells, activeCellIndex } = notebook;
    const nextIndex = cells.findIndex((cell, index) => index > activeCellIndex && !cell.isHidden);
    if (!isLessonNotebook(notebook) || !cells[activeCellIndex + 1]?.isHidden) {
      return runAndAdvance(notebook, ...options);
    }
    const result = NotebookActions.run(notebook, ...options);
    if (nextIndex >= 0) {
      notebook.activeCellIndex = nextIndex;
      notebook.scrollToItem(nextIndex).catch(console.error);
    }
    return result;
  };
}

/** In a lesson, make Run All keep the active cell and scroll position: the end has the answers. */
function keepPositionOnRunAll({ NotebookActions }) {
  const { runAll, runCells } = NotebookActions;
  NotebookActions.runCells = (notebook, ...options) => {
    if (!isLessonNotebook(notebook)) return runCells(notebook, ...options);
    notebook.scrollToItem = async () => {}; // shadows the method during this synchronous call
    try {
      return runCells(notebook, ...options);
    } finally {
      delete notebook.scrollToItem;
    }
  };
  NotebookActions.runAll = (notebook, ...options) =>
    isLessonNotebook(notebook)
      ? NotebookActions.runCells(notebook, notebook.widgets, ...options)
      : runAll(notebook, ...options);
}

export function createPlugin(importShared) {
  return {
    id: "chemlesson-live:plugin",
    autoStart: true,
    async activate(app) {
      app.docRegistry.addWidgetExtension("Notebook", {
        createNew(panel, context) {
          Promise.all([app.restored, context.ready]).then(() => offerCurrentCopy(app, context.path));
          return new PanelController(panel.content, context);
        },
      });
      const notebookModule = await importShared("@jupyterlab/notebook");
      keepPositionOnRunAll(notebookModule);
      skipCollapsedCellsOnAdvance(notebookModule);
    },
  };
}
