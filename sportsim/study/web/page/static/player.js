// Two videos that play as one.

const DRIFT = 0.02; // seconds apart, above which the one behind speeds up

export class Player {
  constructor(videos, onEnd) {
    this.videos = videos;
    this.downloads = new Map();
    for (const video of videos) {
      video.addEventListener("ended", () => videos.every((each) => each.ended) && onEnd());
      video.addEventListener("timeupdate", () => this.keepInStep());
    }
    // A judge who looks away has not watched.
    document.addEventListener("visibilitychange", () => {
      if (document.hidden) {
        this.interrupted = videos.some((video) => !video.paused);
        this.pause();
      } else if (this.interrupted) this.play().catch(() => {});
    });
  }

  // Whole files, so that neither clip can stall while the other plays.
  download(trial) {
    if (!this.downloads.has(trial)) {
      const both = Promise.all(
        ["left", "right"].map(async (side) => {
          const response = await fetch(`clip/${trial}/${side}`);
          if (!response.ok) throw new Error("The clips could not be loaded.");
          return response.blob();
        }),
      );
      both.catch(() => this.downloads.delete(trial));
      this.downloads.set(trial, both);
    }
    return this.downloads.get(trial);
  }

  async load(trial) {
    const blobs = await this.download(trial);
    this.downloads.delete(trial);
    await Promise.all(
      this.videos.map((video, i) => {
        URL.revokeObjectURL(video.src);
        video.src = URL.createObjectURL(blobs[i]);
        // Phones load no more than this until they are told to play.
        return new Promise((resolve, reject) => {
          video.onloadedmetadata = resolve;
          video.onerror = () => reject(new Error("This browser could not play the clips."));
        });
      }),
    );
  }

  play() {
    for (const video of this.videos) {
      video.currentTime = 0;
      video.playbackRate = 1;
    }
    return Promise.all(this.videos.map((video) => video.play()));
  }

  pause() {
    for (const video of this.videos) video.pause();
  }

  // By speed and not by seeking, as a jump would look like a fault in the movement.
  keepInStep() {
    const ahead = Math.max(...this.videos.map((video) => video.currentTime));
    for (const video of this.videos) {
      const behind = ahead - video.currentTime;
      video.playbackRate = behind > DRIFT ? 1 + Math.min(2 * behind, 0.5) : 1;
    }
  }
}
