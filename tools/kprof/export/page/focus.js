// SPDX-License-Identifier: GPL-2.0
// Drawing replaces elements. These keep the keyboard's focus and the tables'
// scroll positions on the elements that take their place.

// Returns a function that finds `node` again after a redraw: by its id, or else
// among the elements of its kind and text below the nearest id.
function bookmark(node) {
	const box = boxOfElement.get(node);

	if (box)
		return () => nearestDrawn(box);

	const id = node.closest("[id]")?.id;
	const twins = () => [...byId(id)?.querySelectorAll(node.tagName) ?? []]
		.filter(other => other.textContent == node.textContent);
	const number = twins().indexOf(node);

	return () => node.id ? byId(id) : twins()[number];
}

// Focuses the first of these that exists and is not hidden.
function focusFirst(...candidates) {
	candidates.find(candidate => candidate?.getClientRects().length)?.focus({ preventScroll: true });
}

// Scrolls a table sideways, as little as it takes to show its sorted column
// beside the first one, which stays in place.
function revealSortedColumn(scroller) {
	const sorted = scroller.querySelector("th[aria-sort]");

	if (!sorted?.cellIndex)
		return;

	const { left, right } = sorted.getBoundingClientRect();
	const covered = scroller.querySelector("th").getBoundingClientRect().right;
	const edge = scroller.getBoundingClientRect().right;

	scroller.scrollLeft += Math.ceil(Math.min(left - covered, Math.max(right - edge, 0)));
}

// How to find what opened the panel. It gets the focus back when the panel closes.
let findOpener = () => null;

function redraw(draw) {
	const active = document.activeElement;
	const findActive = active == document.body ? null : bookmark(active);
	const wasInPanel = byId("details").contains(active);
	const scrollers = () => [...document.querySelectorAll(".scroll")];
	const order = scroller => scroller.querySelector("th[aria-sort]")?.textContent;
	const before = new Map(scrollers().map(scroller => [scroller.id,
		{ left: scroller.scrollLeft, width: scroller.clientWidth, order: order(scroller) }]));
	const wasHidden = byId("details").hidden;
	const top = scrollY + byId("page").scrollTop;

	draw();
	// In a narrow window with the panel open, #page scrolls in place of the window.
	if (wasHidden != byId("details").hidden) {
		scrollTo(0, top);
		byId("page").scrollTop = top;
	}
	for (const scroller of scrollers()) {
		const old = before.get(scroller.id);

		scroller.scrollLeft = old?.left ?? 0;
		if (old?.order != order(scroller) || old?.width != scroller.clientWidth)
			revealSortedColumn(scroller);
	}
	if (findActive)
		focusFirst(findActive(), ...wasInPanel ? [byId("details"), findOpener()] : [],
			   byId("graph").querySelector(".box:not(.ancestor)"),
			   byId("tabs").querySelector("[aria-pressed=true]"));
}

// Shows a function in the panel, and moves the focus there from `opener`.
function openPanel(label, opener) {
	const panel = byId("details");

	if (!panel.contains(opener))
		findOpener = bookmark(opener);
	choose({ selected: label });
	// In a narrow window the panel takes half of the room, perhaps where the opener was.
	if (!byId("tables").hidden)
		findOpener()?.scrollIntoView({ block: "nearest", inline: "nearest" });
	panel.scrollTop = 0;
	panel.focus({ preventScroll: true });
	panel.firstChild.scrollIntoView({ block: "nearest" });
}
