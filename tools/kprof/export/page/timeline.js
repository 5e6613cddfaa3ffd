// SPDX-License-Identifier: GPL-2.0
// The timeline of one traced call. `state.trace` is the trace's place, and
// `state.range` the part of it that shows, as "from-to" in nanoseconds.

const SPAN_FIELDS = ["label", "result", "failed", "level", "start", "length",
		     "cpu", "sleep", "wait", "irq"];
const TIME_KINDS = [
	["cpu", "on the CPU", "hsl(32 88% 72%)"],
	["sleep", "asleep", "hsl(205 80% 74%)"],
	["wait", "waiting for a CPU", "hsl(140 45% 68%)"],
	["irq", "in interrupts", "hsl(215 14% 76%)"],
];
const SPAN_ROW_PIXELS = 20;
const NARROWEST_SPAN = 2;
const NARROWEST_SPAN_LABEL = 24;
const SHORTEST_RANGE_NS = 20;
const DRAG_PIXELS = 4;

const tracedCalls = profile.slow.filter(call => call.trace != null)
	.sort((a, b) => b.wall_ns - a.wall_ns);
const shownCall = () => tracedCalls.find(call => String(call.trace) == state.trace) ?? tracedCalls[0];
const spansOfTrace = new Map();

// A trace's spans, each before its callees.
function traceSpans(place) {
	if (spansOfTrace.has(place))
		return spansOfTrace.get(place);

	const numbers = profile.traces[place].spans;
	const spans = [];
	const open = [];

	for (let at = 0; at < numbers.length; at += SPAN_FIELDS.length) {
		const span = Object.fromEntries(SPAN_FIELDS.map((key, i) => [key, numbers[at + i]]));

		Object.assign(span, {
			label: profile.trace_texts[span.label], result: profile.trace_texts[span.result],
			end: span.start + span.length, parent: open[span.level - 1], children: [],
		});
		span.parent?.children.push(span);
		open[span.level] = span;
		spans.push(span);
	}
	spansOfTrace.set(place, spans);
	return spans;
}

// For the table of slow calls.
const timelineColumns = () => !tracedCalls.length ? [] : [numberColumn("Timeline", "trace", place =>
	element("button", {
		className: "link",
		onclick: () => choose({ tab: "timeline", trace: String(place), range: "" }),
	}, "Open"))];

// A span's colour has a stripe for each kind of time, as high as its share.
function spanBackground(span) {
	const whole = sum(TIME_KINDS, ([kind]) => span[kind]);
	let done = 0;

	if (!whole)
		return TIME_KINDS[0][2];
	return `linear-gradient(${TIME_KINDS.map(([kind, , colour]) =>
		`${colour} 0 ${100 * (done += span[kind]) / whole}%`).join()})`;
}

function describeSpan(span) {
	const parts = TIME_KINDS.filter(([kind]) => span[kind])
		.map(([kind, words]) => `${time(span[kind])} ${words}`);

	return [element("b", {}, span.label), span.result && ` = ${span.result}`,
		element("br"), `${time(span.length)}, from ${time(span.start)}`,
		parts.length ? `: ${parts.join(", ")}` : ""];
}

class Timeline {
	constructor(spans, wakeups) {
		const [from, to] = state.range.split("-").map(Number);

		this.spans = spans;
		this.current = spans[0];
		this.spanOfElement = new WeakMap();
		this.ruler = element("div", { id: "ruler" });
		this.handovers = element("div", { id: "handovers" });
		this.info = element("p", { id: "timeline-info", ariaLive: "polite" });
		this.area = element("div", {
			id: "timeline", tabIndex: 0, role: "application", ariaLabel: "Timeline",
			onwheel: event => this.wheel(event),
			onpointerdown: event => this.grab(event),
			onpointermove: event => this.move(event),
			onpointerup: event => this.release(event),
			onpointerleave: () => this.describe(this.current),
			onkeydown: event => this.key(event),
		});
		this.wakeups = new Wakeups(wakeups, spans, (greatest(spans, span => span.level) + 1) * SPAN_ROW_PIXELS);
		this.area.style.height = `${this.wakeups.bottom}px`;
		this.setRange(...to > from ? [from, to] : [0, spans[0].end]);
		this.describe(this.current);
	}

	setRange(from, to) {
		const whole = Math.max(this.spans[0].end, 1);
		const length = Math.min(Math.max(to - from, SHORTEST_RANGE_NS), whole);

		this.from = Math.min(Math.max(from, 0), whole - length);
		this.to = this.from + length;
	}

	// Keeps the range in the address, without drawing the whole page anew.
	show(from, to) {
		this.setRange(from, to);
		this.draw();
		state.range = this.to - this.from >= this.spans[0].end ? "" :
			`${Math.floor(this.from)}-${Math.ceil(this.to)}`;
		clearTimeout(this.saving);
		this.saving = setTimeout(() => history.replaceState(null, "", fragment()), 100);
	}

	// The time at the share `fixed` of the width stays where it is.
	zoom(factor, fixed = 0.5) {
		const length = this.to - this.from;
		const wanted = Math.max(length * factor, SHORTEST_RANGE_NS);
		const from = this.from + (length - wanted) * fixed;

		this.show(from, from + wanted);
	}

	pan(share) {
		const ns = (this.to - this.from) * share;

		this.show(this.from + ns, this.to + ns);
	}

	zoomTo(span) {
		this.current = span;
		this.describe(span);
		this.show(span.start, span.end);
	}

	describe(span) {
		this.info.replaceChildren(...describeSpan(span));
	}

	pixelOf(ns) {
		return (ns - this.from) / (this.to - this.from) * this.pixels;
	}

	drawRuler() {
		const least = Math.max((this.to - this.from) * 110 / this.pixels, 1);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = power * [1, 2, 5, 10].find(factor => power * factor >= least);
		const first = Math.ceil(this.from / step) * step;
		// Far into a long call, three digits would make the marks read alike.
		const isRelative = first > 50 * step;
		const marks = [];

		for (let ns = first; ns < this.to && marks.length < 100; ns += step) {
			marks.push(element("span", {}, isRelative && marks.length ? `+${time(ns - first)}` : time(ns)));
			marks.at(-1).style.left = `${this.pixelOf(ns)}px`;
		}
		this.ruler.replaceChildren(...marks);
	}

	box(span, left, right) {
		const box = element("div", { className: "span" });

		box.style.cssText = `top: ${span.level * SPAN_ROW_PIXELS}px; left: ${left}px; ` +
			`width: ${right - left}px; background: ${spanBackground(span)}`;
		if (right - left >= NARROWEST_SPAN_LABEL)
			box.textContent = span.label;
		this.spanOfElement.set(box, span);
		return box;
	}

	// Spans that share a pixel share a box, so a page has few however many calls there are.
	draw() {
		const test = state.search ? matcher(state.search) : () => false;
		const boxes = document.createDocumentFragment();
		const lastInRow = [];

		this.pixels = this.area.clientWidth;
		if (!this.pixels)
			return;
		for (const span of this.spans) {
			if (span.end < this.from || span.start > this.to)
				continue;

			const left = Math.max(this.pixelOf(span.start), 0);
			const right = Math.min(this.pixelOf(span.end), this.pixels);
			const isDust = right - left < NARROWEST_SPAN;
			let last = lastInRow[span.level];

			if (!isDust || !last || left >= last.right) {
				last = { right: Math.max(right, left + 1) };
				last.box = boxes.appendChild(this.box(span, left, last.right));
				last.box.classList.toggle("dust", isDust);
				lastInRow[span.level] = isDust ? last : null;
			}
			for (const [name, has] of [["failed", span.failed], ["match", test(span.label)],
						   ["current", span == this.current]])
				if (has)
					last.box.classList.add(name);
		}
		this.area.replaceChildren(boxes, ...this.wakeups.elements(this));
		this.drawRuler();
		drawHandovers(this.handovers, shownCall().trace, this);
	}

	// A deep timeline is higher than the window, so the wheel alone still scrolls.
	wheel(event) {
		if (event.ctrlKey || event.metaKey)
			this.zoom(2 ** (Math.sign(event.deltaY) / 2),
				  (event.clientX - this.area.getBoundingClientRect().left) / this.pixels);
		else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
			this.pan(event.deltaX / this.pixels);
		else
			return;
		event.preventDefault();
	}

	grab(event) {
		if (event.button)
			return;
		this.drag = { x: event.clientX, span: this.spanOfElement.get(event.target) };
		this.area.setPointerCapture(event.pointerId);
	}

	move(event) {
		if (!this.drag || !event.buttons) {
			this.describe(this.spanOfElement.get(event.target) ?? this.current);
		} else if (this.drag.moved || Math.abs(event.clientX - this.drag.x) >= DRAG_PIXELS) {
			this.pan((this.drag.x - event.clientX) / this.pixels);
			this.drag = { x: event.clientX, moved: true };
		}
	}

	release() {
		if (this.drag?.span)
			this.zoomTo(this.drag.span);
		this.drag = null;
	}

	select(span) {
		if (!span)
			return;
		this.current = span;
		this.describe(span);
		if (span.end <= this.from || span.start >= this.to)
			this.show(span.start, span.start + this.to - this.from);
		else
			this.draw();
	}

	key(event) {
		const { parent, children } = this.current;
		const beside = offset => parent?.children[parent.children.indexOf(this.current) + offset];
		const action = new Map([
			["ArrowLeft", () => this.select(beside(-1))],
			["ArrowRight", () => this.select(beside(1))],
			["ArrowUp", () => this.select(parent)],
			["ArrowDown", () => this.select(children.reduce((a, b) =>
				b.length > a.length ? b : a, children[0]))],
			["Enter", () => this.zoomTo(this.current)],
			["+", () => this.zoom(0.5)], ["=", () => this.zoom(0.5)], ["-", () => this.zoom(2)],
			["Escape", state.range && (() => this.zoomTo(this.spans[0]))],
		]).get(event.key);

		if (!action || event.ctrlKey || event.altKey || event.metaKey)
			return;
		event.preventDefault();
		event.stopPropagation();
		action();
	}
}

let shownTimeline;
const timelineResizes = new ResizeObserver(() => shownTimeline.draw());

function timelineTab() {
	const call = shownCall();
	const { spans, summed, omitted, wakeups } = profile.traces[call.trace];
	const picker = element("select", {
		id: "timeline-call", ariaLabel: "Call",
		onchange: event => choose({ trace: event.target.value, range: "" }),
	}, tracedCalls.map(each => element("option", { value: each.trace, selected: each == call },
		`${time(each.wall_ns)}: ${each.label} in ${each.name} (${each.pid})`)));
	const button = (id, title, onclick) => element("button", { id, onclick }, title);

	if (!spans)
		return [picker, note("The page has room only for slower calls. " +
				     "kprof trace and kprof export --format chrome have this one.")];

	const timeline = shownTimeline = new Timeline(traceSpans(call.trace), wakeups);

	// It is drawn once it is in the page, and has a width.
	queueMicrotask(() => timeline.draw());
	timelineResizes.disconnect();
	timelineResizes.observe(timeline.area);
	return [element("div", { className: "controls" }, picker,
			button("zoom-in", "Zoom in (+)", () => timeline.zoom(0.5)),
			button("zoom-out", "Zoom out (\u2212)", () => timeline.zoom(2)),
			button("zoom-all", "Whole call (Esc)", () => timeline.zoomTo(timeline.spans[0]))),
		handoverNote(call.trace), timeline.info, timeline.ruler, timeline.area, timeline.handovers,
		element("p", { className: "note" }, TIME_KINDS.map(([, words, colour]) =>
			element("span", { className: "swatch", style: `background: ${colour}` }, words))),
		note("Click a call to zoom in on it, drag to move, or turn the wheel with Ctrl. The arrow " +
		     "keys go from call to call, and Enter zooms. A red line marks a call that failed."),
		summed && note(`${count(summed)} short calls were only summed up, and look like gaps.`),
		omitted && note(`${count(omitted)} calls are missing.`),
		...wakeupTable(profile.traces[call.trace]),
	].filter(Boolean);
}
