// SPDX-License-Identifier: GPL-2.0
// The panel that describes one function.

const NEIGHBOURS = 12;

const knownTime = (ns, isEstimate) => ns == null ? "" : about(time, isEstimate)(ns);

const FIGURES = [
	["Calls", row => count(row.calls)],
	["Timed calls", row => count(row.timed_calls)],
	["Self", (row, side) => knownTime(row.self_ns, profiles[side].estimated) + marks(row)],
	["Self range", row => timeRange(row.self_range)],
	["Total", row => knownTime(row.total_ns, row.estimated)],
	["Total range", row => timeRange(row.total_range)],
	["Total/call", row => knownTime(perCall(row, "total_ns"), row.estimated)],
	["Sleep", row => knownTime(row.sleep_ns, row.estimated)],
	["Wait", row => knownTime(row.wait_ns, row.estimated)],
	["Interrupts", row => knownTime(row.irq_ns, row.estimated)],
	["Wall p50", row => knownTime(row.p50_ns, row.estimated)],
	["Wall p99", row => knownTime(row.p99_ns, row.estimated)],
	["Wall max", row => knownTime(row.max_ns)],
];

function plainTable(rows) {
	return element("table", {}, rows.map(cells => element("tr", {}, cells.map((content, i) =>
		element("td", { className: i ? "" : "text" }, content)))));
}

function figures(rows) {
	return plainTable([
		...isDiff ? [["", "Before", "After"]] : [],
		...FIGURES.map(([title, show]) =>
			[title, ...rows.map((row, side) => row ? show(row, side) : "")]),
	]);
}

function histograms(rows) {
	const [lowest, highest] = bucketRange(rows);
	// An octave to spare at either end, or one bucket would fill the picture.
	const range = [Math.floor(lowest / 2), 2 * highest + 1];

	return rows.flatMap((row, side) => !row?.buckets.length ? [] : [
		element("h3", {}, `Calls by wall time${isDiff ? [", before", ", after"][side] : ""}`,
			row.estimated ? " (estimated)" : null),
		timeHistogram(row.buckets, range),
		axis(...range.map(time)),
	]);
}

function neighbours(title, upward) {
	const { name, unit } = measure();
	const value = box => box.values[shownSide()];
	const root = Box.root(tree, name, { upward, focus: state.selected });
	const boxes = root.frame ? root.children.filter(value) : [];

	if (!boxes.length)
		return [];
	boxes.sort((a, b) => value(b) - value(a));
	return [
		element("h3", {}, `${title} (${measure().title ?? name})`),
		plainTable(boxes.slice(0, NEIGHBOURS).map(box => [
			functionLink(box.label), onPaths(unit)(value(box)),
			percent(value(box), value(root)),
		])),
		...boxes.length > NEIGHBOURS ? [note(`and ${count(boxes.length - NEIGHBOURS)} more`)] : [],
	];
}

// Where a function is defined, or the line of a call site, if kprof had debug information.
function sourceNotes(label, row) {
	const { sources } = profiles.at(-1);

	return [
		...Object.hasOwn(sources, label) ? [note(sources[label])] : [],
		...row?.inlined_in ? [note(`Inlined in ${row.inlined_in}: those calls are not counted`)] : [],
	];
}

function drawDetails() {
	const rows = functionsByLabel.map(each => each.get(state.selected));
	const panel = byId("details");
	const graph = (title, direction) => element("button", {
		onclick: () => choose({ tab: "flame", focus: state.selected, direction, zoom: [] }),
	}, title);

	panel.hidden = !state.selected;
	if (panel.hidden)
		return;
	panel.replaceChildren(
		element("div", { className: "heading" }, heading(state.selected), element("button", {
			ariaLabel: "Close", onclick: () => choose({ selected: "" }),
		}, "\u00d7")),
		...sourceNotes(state.selected, rows.at(-1)),
		note("On all call paths together"),
		element("div", { className: "controls" },
			graph("Graph of callers", "up"), graph("Graph of callees", "down")),
		...rows.some(Boolean) ? [figures(rows), ...histograms(rows)] : [],
		...neighbours("Callers", true), ...neighbours("Callees", false));
}
