// Keeps the step that is at work in sight within a box that scrolls, until the reader takes hold of the box.

const LEAST_ROOM = 160;
const MARGIN = 28;

class Follower {
  /** `content` lies in `box`. A wheel, a touch or a key in the box, or in one of the `others`, ends the following. */
  constructor(viewer, box, content, ...others) {
    Object.assign(this, { viewer, box, content, isOn: true });
    this.button = h("button.td-link", { hidden: true }, "Follow the work");
    this.button.addEventListener("click", () => this.turn(true));
    for (const type of ["wheel", "pointerdown", "keydown"]) {
      for (const part of [box, ...others]) part.addEventListener(type, () => this.turn(false), { passive: true });
    }
  }

  turn(isOn) {
    this.isOn = isOn;
    this.button.hidden = isOn || !this.isMoving;
    if (isOn) this.viewer.redraw();
  }

  get isMoving() {
    return this.viewer.run.live || this.viewer.replay.active;
  }

  /** Scrolls to `element`, if there is one. The box may reach below the window, so only its part on screen counts. */
  show(element) {
    const { box, content, isMoving } = this;
    this.button.hidden = this.isOn || !isMoving;
    if (!isMoving) content.style.marginBottom = "";
    if (!(isMoving && this.isOn && element)) return;
    const [frame, own] = [box, element].map((each) => each.getBoundingClientRect());
    const bottom = Math.min(frame.bottom, Math.max(innerHeight, frame.top + LEAST_ROOM));
    // Room below the content lets its end rise into the window.
    if (box.scrollHeight > box.clientHeight) content.style.marginBottom = `${frame.bottom - bottom}px`;
    if (own.bottom + MARGIN > bottom) box.scrollTop += own.bottom + MARGIN - bottom;
    else if (own.top - MARGIN < frame.top) box.scrollTop -= frame.top - own.top + MARGIN;
  }
}
