// The reviewer's decisions: kept in the browser, laid over those of a saved review, and saved as a manifest.
// A decision is {onset, apex, offset, verdict, emotion, note}. It belongs to the candidate that it overlaps most,
// so it outlasts a rerun that moves the candidates a little.

const DECISIONS_VERSION = 1;

function sharedFrames(a, b) {
  return Math.max(0, Math.min(a.offset, b.offset) - Math.max(a.onset, b.onset) + 1);
}

function shortest(a, b) {
  return Math.min(a.offset - a.onset, b.offset - b.onset) + 1;
}

// Chromium can give a page on disk an empty store that keeps nothing, if the page asks before the browser has taken
// it on. Any answer from the browser, a refusal too, shows that it has.
async function openDecisions(videos) {
  try {
    await indexedDB.databases();
  } catch {}
  return videos.map((video) => new Decisions(video));
}

class Decisions {
  constructor(video) {
    this.video = video;
    this.key = `adsme:${DECISIONS_VERSION}:${video.id}`;
    this.reload();
  }

  reload() {
    let kept = this.kept;
    try {
      kept = JSON.parse(localStorage.getItem(this.key));
    } catch {
      warn("This browser keeps nothing between visits, so save the review before you leave.");
    }
    this.kept = kept || { subject: "", made: [] };
  }

  // What was done in this browser wins over the saved review. A verdict of "undone" hides what was saved.
  get all() {
    const { made } = this.kept;
    const saved = this.video.decisions.filter((old) => !made.some((own) => this.same(old, own)));
    return [...saved, ...made.filter((own) => own.verdict !== "undone")].sort((a, b) => a.onset - b.onset);
  }

  get subject() {
    return this.kept.subject || this.video.subject;
  }

  // The events that nobody has decided or changed.
  get untouched() {
    const { all } = this;
    return this.video.events.filter((event) => !all.some((decision) => sharedFrames(event, decision) > 1));
  }

  // Saved verdicts that were undone here. A review must say so, since a missing row leaves a verdict as it is.
  get takenBack() {
    const { all } = this;
    return this.video.decisions.filter((old) => !all.some((now) => 2 * sharedFrames(old, now) > shortest(old, now)));
  }

  count(verdict) {
    const decided = this.all.filter((decision) => decision.verdict === verdict).length;
    return decided + (verdict === "undecided" ? this.untouched.length : 0);
  }

  // Neighbours may share a frame or two at their ends, but not an apex.
  same(a, b) {
    const holds = (outer, inner) => outer.onset <= inner.apex && inner.apex <= outer.offset;
    return sharedFrames(a, b) > 0 && (a.apex === null || b.apex === null || (holds(a, b) && holds(b, a)));
  }

  replace(before, after) {
    this.change(() => {
      this.kept.made = this.kept.made.filter((own) => !this.same(own, before));
      if (after.verdict !== "undone" && !this.same(before, after)) this.kept.made.push({ ...before, verdict: "undone" });
      this.kept.made.push(after);
    });
  }

  // Read first, so that another tab's work is not written over.
  change(edit) {
    if (!this.unkept) this.reload();
    edit();
    try {
      localStorage.setItem(this.key, JSON.stringify(this.kept));
    } catch {
      this.unkept = true;
      warn("This browser could not keep the last decision, so save the review before you leave.");
    }
  }
}

function manifestOf(reviews) {
  const header = ["video", "subject", "onset", "apex", "offset", "emotion", "decision", "note", "fps", "face", "recording", "untouched"];
  const rows = reviews.flatMap(({ video: { name, fps, face, recording }, subject, all, takenBack, untouched }) => {
    const open = (untouched) => ({ onset, apex, offset }) => ({ onset, apex, offset, verdict: "undecided", untouched });
    const left = untouched.filter((event) => !takenBack.some((old) => sharedFrames(event, old) > 1));
    return [...all, ...takenBack.map(open()), ...left.map(open("yes"))]
      .sort((a, b) => a.onset - b.onset)
      .map((d) => [name, subject, d.onset, d.apex, d.offset, d.emotion, d.verdict, d.note, fps, face, recording, d.untouched]);
  });
  // Text that a spreadsheet would run as a formula gets a leading quote, which our readers take off again.
  const text = (value) => `"${(/^\s*[=+\-@]/.test(value) ? "'" + value : value).replaceAll('"', '""')}"`;
  const cell = (value) => (typeof value === "string" ? text(value) : (value ?? ""));
  return "\ufeff" + [header, ...rows.map((row) => row.map(cell))].map((row) => row.join(",") + "\r\n").join("");
}
