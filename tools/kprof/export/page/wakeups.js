// SPDX-License-Identifier: GPL-2.0
// The wake-ups of a traced call: a lane for each waker below its timeline, and
// an arrow from there up to the call that slept.

const LANE_GAP_PIXELS = 24;

const describeWakeup = ({ sleep_ns, waker, lock }) =>
	`${time(sleep_ns)} asleep${lock ? ` for ${lock}` : ""}, until woken by ${waker}`;

// The innermost of `spans` that was open at `ns`.
function spanAt(spans, ns) {
	let span = spans[0];

	for (let inner = span; inner; inner = span.children.find(({ start, end }) => start <= ns && ns < end))
		span = inner;
	return span;
}

class Wakeups {
	// `top` is where the timeline's rows end, in pixels.
	constructor(wakeups, spans, top) {
		this.wakeups = wakeups.map(each => ({
			...each, end: Math.min(each.start_ns + each.sleep_ns, spans[0].end),
			span: spanAt(spans, each.start_ns + each.sleep_ns / 2),
		}));
		this.wakers = [...new Set(wakeups.map(({ waker }) => waker))];
		this.top = top + LANE_GAP_PIXELS;
		this.bottom = wakeups.length ? this.top + this.wakers.length * SPAN_ROW_PIXELS : top;
	}

	// For each sleep that shows: a bar as long as it, which ends in its arrow.
	*elements(timeline) {
		for (const wakeup of this.wakeups) {
			if (wakeup.end < timeline.from || wakeup.start_ns > timeline.to)
				continue;

			const lane = this.top + this.wakers.indexOf(wakeup.waker) * SPAN_ROW_PIXELS;
			const tip = (wakeup.span.level + 1) * SPAN_ROW_PIXELS;
			const left = Math.max(timeline.pixelOf(wakeup.start_ns), 0);
			const right = Math.min(timeline.pixelOf(wakeup.end), timeline.pixels);
			const bar = element("div", { className: "waker", title: describeWakeup(wakeup) }, wakeup.waker);
			const arrow = element("div", { className: "arrow" });

			bar.style.cssText = `top: ${lane}px; left: ${left}px; width: ${right - left}px`;
			arrow.style.cssText = `top: ${tip}px; left: ${Math.max(right - 2, 0)}px; ` +
				`height: ${lane + SPAN_ROW_PIXELS - 1 - tip}px`;
			yield bar;
			if (wakeup.end <= timeline.to)
				yield arrow;
		}
	}
}

// The same as a table, which also has the wakers' paths. `sleeps` counts those that were not kept too.
function wakeupTable({ wakeups, sleeps }) {
	if (!wakeups.length)
		return [];
	return [heading("Sleeps"), table("sleeps", [
		numberColumn("From", "start_ns", time),
		numberColumn("Asleep", "sleep_ns", time, { bar: true }),
		textColumn("Lock", "lock"),
		textColumn("Woken by", "waker"),
		textColumn("Waker's path", row => pathText(row.path), { className: "prose" }),
	], wakeups, "Asleep"),
	sleeps > wakeups.length && note(`${count(sleeps - wakeups.length)} shorter sleeps were not kept.`)];
}
