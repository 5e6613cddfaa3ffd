// SPDX-License-Identifier: GPL-2.0
// The panel that describes one function.

const RELATIVES_SHOWN = 12;

const ofSide = side => isDiff ? [", before", ", after"][side] : "";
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
		element("h3", {}, `Calls by wall time${ofSide(side)}`,
			row.estimated ? " (estimated)" : null),
		timeHistogram(row.buckets, range),
		axis(...range.map(time)),
		bucketList(side, row.buckets, time),
	]);
}

function whyNoRelatives(side, callees) {
	if (profiles[side].lacks_times)
		return "Calls were only counted, so their paths are unknown.";
	if (profiles[side].estimated)
		return "No such call was timed, and only timed calls have a path.";
	return callees ? "It called no hooked function." : "No call of it has returned.";
}

// Calls and total time are always shown. The graph's value gets a column beside them.
function relativesSection(side, callees) {
	const title = callees ? "Callees" : "Callers";
	const id = `${title.toLowerCase()}-${side}`;
	const other = ["self_ns", "calls"].includes(measure().name) ? null : measure();
	const rows = relatives(side, state.selected, callees, other?.name);
	const show = unit => about(inUnit(unit), profiles[side].estimated);
	const list = some => plainTable(some.map(row => [
		row.label == NO_CALLER ? row.label : functionLink(row.label),
		show("count")(row.calls), show("ns")(row.total),
		...other ? [show(other.unit)(row.other)] : [],
	]), [callees ? "Callee" : "Caller", "Calls", "Total", ...other ? [measureTitle()] : []]);
	const rest = rows.slice(RELATIVES_SHOWN);

	return element("div", { id },
		element("h3", {}, title + ofSide(side)),
		rows.length ? list(rows.slice(0, RELATIVES_SHOWN)) : note(whyNoRelatives(side, callees)),
		rest.length ? folded(id, `${count(rest.length)} more`, () => [list(rest)]) : null,
		rows.some(row => row.isRecursive) ?
			note("A recursive call adds to the calls. Its time is in the outermost call's.") : null);
}

// The figures of the box that was chosen, for those who have no tooltip.
function pathFigures() {
	const box = byId("flame").hidden ? null : zoomedBox();

	return box?.label != state.selected ? [] : [
		element("h3", {}, `This box (${measureTitle()})`),
		element("div", { id: "box-figures" }, boxLines(box).map(line => element("div", {}, line))),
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

function showGraph(direction) {
	choose({ tab: "flame", focus: state.selected, direction, zoom: [] });
	byId("graph").firstChild.scrollIntoView({ block: "nearest" });
}

function drawDetails() {
	const rows = functionsByLabel.map(each => each.get(state.selected));
	const sides = [...rows.keys()].filter(side => rows[side]);
	const panel = byId("details");
	const graph = (title, direction) =>
		element("button", { onclick: () => showGraph(direction) }, title);

	panel.hidden = !state.selected;
	if (panel.hidden)
		return;
	panel.replaceChildren(
		element("div", { className: "heading" }, heading(state.selected), element("button", {
			ariaLabel: "Close", onclick: () => choose({ selected: "" }),
		}, "\u00d7")),
		...sourceNotes(state.selected, rows.at(-1)),
		...pathFigures(),
		element("h3", {}, "On all call paths together"),
		element("div", { className: "controls" },
			graph("Graph of callers", "up"), graph("Graph of callees", "down")),
		...sides.length ? [figures(rows), ...histograms(rows)] : [],
		...[false, true].flatMap(callees => sides.map(side => relativesSection(side, callees))));
}
