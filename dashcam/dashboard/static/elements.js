/** The small custom elements of the templates. */
import { emitEvent, narrowScreen } from "./events.js";

const SESSION_STORAGE_KEY = "dashcam-session";

/** Tells a new Streamlit session which one this tab had before, so that its state is restored. */
class SessionElement extends HTMLElement {
  connectedCallback() {
    if ("restored" in this.dataset) {
      sessionStorage.setItem(SESSION_STORAGE_KEY, this.dataset.id);
    } else {
      emitEvent(this, "restore", { sessionId: sessionStorage.getItem(SESSION_STORAGE_KEY) ?? "" });
    }
  }
}

/** Streams the chosen file to the server, and emits `upload` with its `id` or an `error`. */
class UploadElement extends HTMLElement {
  connectedCallback() {
    const input = this.querySelector("input");
    const status = this.querySelector('[role="status"]');
    const initialStatus = status.textContent;
    input.onchange = async () => {
      const [file] = input.files;
      if (!file) return;
      status.textContent = `Uploading ${file.name}…`;
      emitEvent(this, "upload", await this.#uploadFile(file));
      status.textContent = initialStatus;
      input.value = "";
    };
  }

  async #uploadFile(file) {
    const maxBytes = Number(this.dataset.maxBytes) || Infinity;
    if (file.size > maxBytes) {
      return { error: `${file.name}: larger than the limit of ${maxBytes / 1e6} MB` };
    }
    try {
      const url = `${this.dataset.url}?${new URLSearchParams({ name: file.name })}`;
      const response = await fetch(url, { method: "PUT", body: file });
      return await response.json();
    } catch {
      return { error: `${file.name}: the upload failed; check the file and the free disk space` };
    }
  }
}

/** Plays an excerpt, or shows the server's reason for having none. */
class PlayerElement extends HTMLElement {
  connectedCallback() {
    const video = this.querySelector("video");
    video.onerror = () => this.#showError(video.src);
    video.src = this.dataset.url + (narrowScreen.matches ? "&narrow" : "");
  }

  /** Aborts the request, which would otherwise occupy one of the browser's six connections. */
  disconnectedCallback() {
    const video = this.querySelector("video");
    video.onerror = null;
    video.removeAttribute("src");
    video.load();
  }

  async #showError(url) {
    const response = await fetch(url).catch(() => null);
    const notice = this.querySelector(".notice");
    const hasReason = response && !response.ok;
    notice.textContent = hasReason ? await response.text() : "The video cannot be played.";
    notice.hidden = false;
  }
}

customElements.define("dashcam-session", SessionElement);
customElements.define("dashcam-upload", UploadElement);
customElements.define("dashcam-player", PlayerElement);
