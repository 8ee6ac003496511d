// Text fields whose edits stay in localStorage as drafts until the server has saved them.
// One sender and one acknowledger on every page serve all fields; see notes.py.
const DEBOUNCE_MS = 700;
const RETRY_MS = 4000;
const SEND_EVENT = "fintweet-send-drafts";
const SAVED_EVENT = "fintweet-drafts-saved";

const readDraft = (key) => JSON.parse(localStorage.getItem(key));
const writeDraft = (key, draft) => localStorage.setItem(key, JSON.stringify(draft));
const listDraftKeys = (prefix) => Object.keys(localStorage).filter((key) => key.startsWith(prefix));

function mountField({ data, parentElement }) {
  if (!parentElement.querySelector("label")) {
    parentElement.insertAdjacentHTML(
      "beforeend",
      `<div class="ft-note"><label><span></span><textarea></textarea></label>
       <small role="status"></small></div>`,
    );
  }
  const [title, field, status] = parentElement.querySelectorAll("span, textarea, small");
  const key = data.prefix + JSON.stringify(data.subject);
  const requestSend = () => {
    clearTimeout(field.sendTimer);
    window.dispatchEvent(new Event(SEND_EVENT));
  };
  const showStatus = () => {
    const draft = readDraft(key);
    const isOverdue = draft && Date.now() - draft.time > RETRY_MS;
    if (isOverdue) status.textContent = "Not saved yet. This browser keeps the text and retries.";
    else if (draft) status.textContent = "Saving…";
    else if (status.textContent) status.textContent = "Saved";
  };

  title.textContent = data.label;
  field.placeholder = data.placeholder;
  field.style.minHeight = `${data.lines * 1.5 + 1}em`;
  const text = readDraft(key)?.text ?? data.text;
  if (field.value !== text) field.value = text;
  field.previousText = field.value;
  showStatus();

  field.oninput = () => {
    writeDraft(key, {
      ...data.subject,
      text: field.value.toWellFormed(),
      known_versions: readDraft(key)?.known_versions ?? [field.previousText],
      time: Date.now(),
      id: Math.random().toString(36).slice(2),
    });
    field.previousText = field.value;
    clearTimeout(field.sendTimer);
    field.sendTimer = setTimeout(requestSend, DEBOUNCE_MS);
    showStatus();
  };
  field.onblur = requestSend;
  return listen(parentElement, SAVED_EVENT, showStatus, 1000);
}

function mountSender({ data, parentElement, setStateValue }) {
  const send = () => {
    const drafts = listDraftKeys(data.prefix).map((key) => {
      const draft = readDraft(key);
      // The server may store this text before a later edit of the same draft arrives.
      draft.known_versions = [...new Set([...draft.known_versions, draft.text])];
      writeDraft(key, draft);
      return draft;
    });
    // Unlike a trigger, a state value also travels with the click that follows it.
    if (drafts.length) setStateValue("outbox", { drafts, time: Date.now() });
  };
  return listen(parentElement, SEND_EVENT, send, RETRY_MS);
}

function mountAcknowledger({ data }) {
  for (const key of listDraftKeys(data.prefix)) {
    if (data.saved_ids.includes(readDraft(key).id)) localStorage.removeItem(key);
  }
  window.dispatchEvent(new Event(SAVED_EVENT));
}

// Calls `handler` on `eventName` and every `intervalMs`, replacing the element's earlier handler.
function listen(element, eventName, handler, intervalMs) {
  element.stopListening?.();
  const timer = setInterval(handler, intervalMs);
  window.addEventListener(eventName, handler);
  return (element.stopListening = () => {
    clearInterval(timer);
    window.removeEventListener(eventName, handler);
  });
}

const ROLES = { field: mountField, sender: mountSender, acknowledger: mountAcknowledger };
export default (component) => ROLES[component.data.role](component);
