// SPDX-License-Identifier: GPL-2.0
// The timeline's arrows for deferred work. A trace of such work has `handover`: the
// place of the trace that deferred it, if that was kept, and when in that one.

const callOfTrace = place => tracedCalls.find(call => call.trace == place);

function traceLink(place, text, title) {
	return element("button", {
		className: "link handover", title, ariaLabel: title,
		onclick: () => choose({ trace: String(place), range: "" }),
	}, text);
}

// Says where the work of the trace at `place` came from, or returns nothing.
function handoverNote(place) {
	const { handover } = profile.traces[place];

	if (!handover)
		return null;

	const from = handover.from != null && callOfTrace(handover.from);
	const when = `Deferred ${time(handover.delay_ns)} before it began, by `;

	return element("p", { id: "deferred-by" }, when, !from ?
		`task ${handover.submitter}, whose call has no trace.` :
		traceLink(from.trace, `\u2196 ${from.label} in ${from.name} (${from.pid})`,
			  "Open the call that deferred this"));
}

// Fills `row` with an arrow at each point where the trace at `place` deferred traced work.
function drawHandovers(row, place, timeline) {
	row.replaceChildren(...tracedCalls.flatMap(call => {
		const { handover } = profile.traces[call.trace];

		if (handover?.from != place || handover.at_ns < timeline.from || handover.at_ns > timeline.to)
			return [];

		const arrow = traceLink(call.trace, `\u2198 ${call.label}`,
			`${call.label} began ${time(handover.delay_ns)} later in ${call.name} ` +
			`(${call.pid}), and took ${time(call.wall_ns)}`);
		const left = timeline.pixelOf(handover.at_ns);

		// In the right half, the text stands before the arrow so that it stays in the page.
		if (left > timeline.pixels / 2) {
			arrow.textContent = `${call.label} \u2199`;
			arrow.style.right = `${timeline.pixels - left}px`;
		} else {
			arrow.style.left = `${left}px`;
		}
		return [element("div", {}, arrow)];
	}));
}
