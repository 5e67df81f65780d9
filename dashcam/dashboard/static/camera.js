/** Sends the frames of the browser's camera as JPEG images. */

const CONSTRAINTS = {
  video: { width: { ideal: 1280 }, height: { ideal: 720 }, facingMode: { ideal: "environment" } },
};
const JPEG_QUALITY = 0.85;
const FRAME_INTERVAL_MS = 1000 / 30;
/** On a slow link, frames are skipped instead of queued. */
const MAX_UNACKNOWLEDGED_FRAME_COUNT = 2;

export class CameraSender {
  #stream = null;
  #timer = null;
  #isStopped = false;
  #unacknowledgedCount = 0;

  constructor(sendFrame, reportError) {
    this.#start(sendFrame, reportError).catch((error) => {
      if (!this.#isStopped) reportError(error.name);
    });
  }

  acknowledgeFrame() {
    this.#unacknowledgedCount = Math.max(this.#unacknowledgedCount - 1, 0);
  }

  stop() {
    this.#isStopped = true;
    clearInterval(this.#timer);
    for (const track of this.#stream?.getTracks() ?? []) track.stop();
  }

  async #start(sendFrame, reportError) {
    this.#stream = await navigator.mediaDevices.getUserMedia(CONSTRAINTS);
    if (this.#isStopped) return this.stop();
    this.#stream.getVideoTracks()[0].onended = () => reportError("NotFoundError");
    const video = document.createElement("video");
    Object.assign(video, { srcObject: this.#stream, muted: true, playsInline: true });
    await video.play();
    if (this.#isStopped) return;
    const canvas = document.createElement("canvas");
    this.#timer = setInterval(() => {
      if (this.#unacknowledgedCount >= MAX_UNACKNOWLEDGED_FRAME_COUNT || !video.videoWidth) return;
      this.#unacknowledgedCount += 1;
      canvas.width = video.videoWidth;
      canvas.height = video.videoHeight;
      canvas.getContext("2d").drawImage(video, 0, 0);
      canvas.toBlob(sendFrame, "image/jpeg", JPEG_QUALITY);
    }, FRAME_INTERVAL_MS);
  }
}
