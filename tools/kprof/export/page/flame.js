// SPDX-License-Identifier: GPL-2.0
// The flame graph.

const ROW_PIXELS = 20;
const NARROWEST_BOX = 1.5;
const NARROWEST_LABEL = 24;
const FULL_COLOUR_CHANGE = 0.5;
const UNZOOMED = { zoom: [], focus: "", selected: "" };

const boxOfElement = new WeakMap();
let currentRoot = {};

function graphRoot() {
	const key = JSON.stringify([measure().name, state.direction, state.focus]);

	if (currentRoot.key != key)
		currentRoot = { key, box: Box.root(tree, measure().name, {
			upward: state.direction == "up", focus: state.focus,
		}) };
	return currentRoot.box;
}

const zoomedBox = () => graphRoot().descend(state.zoom, shownSide());

// A box's children that have a width, in the order in which they are drawn.
function boxesBelow(box) {
	const side = shownSide();

	return box.children.filter(child => child.values[side])
		.sort((a, b) => b.values[side] - a.values[side]);
}

// The element of a box, or of its nearest ancestor that is drawn.
function nearestDrawn(box) {
	while (box && !box.element?.isConnected)
		box = box.parent;
	return box?.element;
}

function colour(box) {
	if (isDiff) {
		const ratio = change(...box.values);
		const strength = Math.min(Math.abs(ratio) / FULL_COLOUR_CHANGE, 1);

		return `hsl(${ratio > 0 ? 4 : 214} ${90 * strength}% ${88 - 18 * strength}%)`;
	}

	const row = functionsByLabel[0].get(box.label);

	if (!row)
		return "hsl(215 14% 82%)";

	// The shade follows the name, so a function looks the same everywhere.
	const shade = [...box.label].reduce((hash, letter) =>
		(hash * 31 + letter.codePointAt(0)) % 1009, 0) / 1009;
	const { name, unit } = measure();
	const hue = /^(off_cpu|sleep|wait|woken)_ns$/.test(name) ? 190 : unit == "bytes" ? 95 : 14;

	return `hsl(${hue + 32 * shade} ${row.module ? 55 : 88}% ${row.module ? 62 : 72}%)`;
}

function boxElement(box, depth, left, width, pixels, matches) {
	const result = element("div", {
		className: "box", tabIndex: 0, role: "button", ariaLabel: box.label,
	});

	result.style.cssText = `top: ${depth * ROW_PIXELS}px; left: ${100 * left}%; ` +
		`width: ${100 * width}%; background: ${colour(box)}`;
	if (width * pixels >= NARROWEST_LABEL)
		result.textContent = box.label;
	if (!box.parent)
		result.textContent += `: ${onPaths(measure().unit)(box.values[shownSide()])}`;
	result.classList.toggle("match", matches[box.frame]);
	result.classList.toggle("selected", box.label == state.selected);
	boxOfElement.set(result, box);
	box.element = result;
	return result;
}

function drawGraph(matches) {
	const graph = byId("graph");
	const side = shownSide();
	const pixels = graph.clientWidth;
	const zoomed = zoomedBox();
	const whole = zoomed.values[side];
	const boxes = document.createDocumentFragment();
	const top = zoomed.path.length;
	let rows = 0;

	if (!whole) {
		graph.style.height = "";
		graph.replaceChildren(note(profiles[side].lacks_times ?
			"Calls were only counted, so their paths are unknown." :
			`No call path has any of this value: ${measureTitle()}.`));
		return;
	}

	function place(box, depth, left) {
		const wide = boxesBelow(box).filter(child =>
			child.values[side] / whole * pixels >= NARROWEST_BOX);

		boxes.append(boxElement(box, depth, left, box.values[side] / whole, pixels, matches));
		rows = Math.max(rows, depth + 1);
		for (const child of wide) {
			place(child, depth + 1, left);
			left += child.values[side] / whole;
		}
	}

	for (let box = zoomed.parent, depth = top - 1; box; box = box.parent, depth--) {
		boxes.prepend(boxElement(box, depth, 0, 1, pixels, matches));
		boxes.firstChild.classList.add("ancestor");
	}
	place(zoomed, top, 0);
	graph.style.height = `${rows * ROW_PIXELS}px`;
	graph.replaceChildren(boxes);
}

function drawControls() {
	const others = measures.filter(({ title }) => !title);
	const more = byId("more-values");

	drawChoice(byId("values"), measure().name,
		   measures.filter(({ title }) => title).map(({ name, title }) => [name, title]),
		   value => choose({ value }));
	more.replaceChildren(element("option", { value: "", disabled: true }, "More\u2026"),
			     ...others.map(({ name }) => element("option", { value: name }, name)));
	more.value = measure().title ? "" : measure().name;
	more.classList.toggle("chosen", !measure().title);
	drawChoice(byId("directions"), state.direction,
		   [["down", "Top down"], ["up", "Bottom up"]],
		   direction => choose({ direction, zoom: [] }));
	if (isDiff)
		drawChoice(byId("sides"), state.side, [["before", "Before"], ["after", "After"]],
			   side => choose({ side }));
	byId("reset").hidden = !state.zoom.length && !state.focus;
}

// Lists the boxes below the zoomed one, of which many can be too narrow to see or to hit.
function drawList() {
	const zoomed = zoomedBox();
	const side = shownSide();
	const boxes = boxesBelow(zoomed);
	const row = box => [
		element("button", { className: "link", onclick: () => zoomTo(box) }, box.label),
		onPaths(measure().unit)(box.values[side]), percent(box.values[side], zoomed.values[side]),
	];

	byId("below").replaceChildren(!boxes.length ? note(`No box is below ${zoomed.label}.`) :
		folded("below", `List what is below ${zoomed.label} (${count(boxes.length)})`,
		       () => [plainTable(boxes.map(row))]));
}

function describeMatches(matches) {
	const { all } = tree.weights(measure().name)[shownSide()];
	const matched = sum(tree.outermost(frame => matches[frame]), node => all[node]);

	return `Matched ${onPaths(measure().unit)(matched)}, ${percent(matched, all[0])} of all`;
}

function drawFlame() {
	const test = matcher(state.search);
	const matches = tree.labels.map((label, frame) =>
		Boolean(frame && state.search && test(label)));

	drawControls();
	drawList();
	drawGraph(matches);
	byId("matched").textContent = state.search ? describeMatches(matches) : "";
	byId("legend").textContent =
		`Below each box stand its ${state.direction == "up" ? "callers" : "callees"}, ` +
		"the widest first. The arrow keys move between them, and a click or Enter zooms in. " +
		(isDiff ?
		"Red has grown and blue has shrunk; paths that are gone show under Before." :
		"Modules' functions are darker, and interrupt roots and call sites are grey.");
	if (measure().name == "woken_ns")
		byId("legend").append(" After \"--\" comes who ended the sleep, from the inside out.");
}

function boxLines(box) {
	const { name, unit } = measure();
	const show = onPaths(unit);
	const side = shownSide();
	const value = box.values[side];
	const isInclusive = box.view.carried == "all";
	const what = name == "calls" && isInclusive ? " calls in and below it" : "";
	const lines = [`${show(value)}${what}, ${percent(value, tree.weights(name)[side].all[0])} of all`];

	if (box.frame && !box.view.upward) {
		const calls = box.own("calls", side);

		if (name != "calls")
			lines.push(`${show(box.own(name, side))} in itself`);
		if (calls)
			lines.push(`${onPaths("count")(calls)} calls` +
				   (unit == "ns" ? `, ${show(value / calls)} each` : what && " of it"));
	}
	if (isDiff)
		lines.push(`${box.values.map(show).join(" \u2192 ")} ` +
			   `(${signedPercent(change(...box.values))})`);
	return lines;
}

// Shows the figures of the box that `target` draws, beside a point of the window.
function showTooltip(target, x, y) {
	const box = boxOfElement.get(target);
	const tooltip = byId("tooltip");

	tooltip.hidden = !box;
	if (!box)
		return;
	tooltip.replaceChildren(element("b", {}, box.label),
				...boxLines(box).map(line => element("div", {}, line)));

	const beside = (pointer, length, room) =>
		`${Math.max(0, pointer + 14 + length < room ? pointer + 14 : pointer - 14 - length)}px`;

	tooltip.style.left = "0";
	tooltip.style.left = beside(x, tooltip.offsetWidth, document.body.clientWidth);
	tooltip.style.top = beside(y, tooltip.offsetHeight, innerHeight);
}

function hideTooltip() {
	byId("tooltip").hidden = true;
}

function describeFocusedBox({ target }) {
	const box = boxOfElement.get(target);

	target.ariaLabel = [box.label, ...boxLines(box)].join("; ");
	if (!target.matches(":focus-visible"))
		return;
	target.scrollIntoView({ block: "nearest" });

	const { left, top } = target.getBoundingClientRect();

	showTooltip(target, left, top + ROW_PIXELS / 2);
}

function zoomTo(box) {
	choose({ zoom: box.path, selected: box.frame ? box.label : "" });
	focusFirst(nearestDrawn(box));
	nearestDrawn(box).scrollIntoView({ block: "nearest" });
}

// The box that an arrow key leads to from `box`, if there is one.
function boxToward(box, key) {
	if (key == "ArrowUp")
		return box.parent;
	if (key == "ArrowDown")
		return boxesBelow(box)[0];

	const row = box.parent ? boxesBelow(box.parent) : [];

	return row[row.indexOf(box) + (key == "ArrowLeft" ? -1 : 1)];
}

function obeyKey(event) {
	const box = boxOfElement.get(event.target);

	if (event.altKey || event.ctrlKey || event.metaKey)
		return;
	if (event.key == "Enter" || event.key == " ") {
		event.preventDefault();
		if (box == zoomedBox() && box.label == state.selected)
			openPanel(box.label, event.target);
		else
			zoomTo(box);
	} else if (event.key.startsWith("Arrow")) {
		const next = boxToward(box, event.key);

		event.preventDefault();
		if (next && !next.element?.isConnected)
			choose({ zoom: next.path }, { replace: true });
		focusFirst(next?.element);
	}
}

Object.assign(byId("graph"), {
	onclick: ({ target }) => {
		if (boxOfElement.has(target))
			zoomTo(boxOfElement.get(target));
	},
	onpointermove: event => {
		if (event.pointerType != "touch")
			showTooltip(event.target, event.clientX, event.clientY);
	},
	onkeydown: obeyKey, onpointerleave: hideTooltip,
});
byId("graph").addEventListener("focusin", describeFocusedBox);
byId("graph").addEventListener("focusout", hideTooltip);
byId("more-values").onchange = event => choose({ value: event.target.value });
byId("reset").onclick = () => choose(UNZOOMED);
