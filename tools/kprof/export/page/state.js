// SPDX-License-Identifier: GPL-2.0
// The profiles, and what the reader has chosen. Choices live in the URL's
// fragment, so that Back works and a view can be passed on.

const data = JSON.parse(byId("data").textContent);
const profiles = data.profiles;		// one, or before and after
const profile = profiles.at(-1);
const isDiff = profiles.length > 1;
const isEstimated = profiles.some(each => each.estimated);

profiles.filter(each => each.per_calls).forEach(divideSums);

const tree = new Tree(profiles);

const functionsByLabel = profiles.map(({ functions }) =>
	new Map(functions.map(row => [row.label, row])));

// What a flame graph can show. Those with a title get a button of their own.
const measures = (() => {
	const titles = new Map([
		["self_ns", "CPU"],
		["off_cpu_ns", "Off-CPU"],
		["woken_ns", "Sleeps and wakers"],
		["slab_live_bytes", "Live slab memory"],
		["pages_live_bytes", "Live pages"],
		["calls", "Calls"],
	]);
	const found = new Map();

	for (const { name, unit } of profiles.flatMap(each => each.values))
		found.set(name, { name, unit, title: titles.get(name) });
	return [...new Set([...titles.keys(), ...found.keys()])]
		.flatMap(name => found.get(name) ?? []);
})();

const DEFAULTS = {
	trace: "", range: "",
	tab: profile.lacks_times ? "functions" : "flame",
	value: "self_ns", direction: "down", side: "after",
	focus: "", selected: "", search: "", zoom: [], sort: [],
};
const state = { ...DEFAULTS };

const measure = () => measures.find(({ name }) => name == state.value) ?? measures[0];
const measureTitle = () => measure().title ?? measure().name;
const setting = wanted => profile.settings.find(({ name }) => name == wanted)?.value;
// Shows a figure of a call path.
const onPaths = unit => about(inUnit(unit), isEstimated);
const shownSide = () => state.side == "before" ? 0 : profiles.length - 1;

function readFragment() {
	const fields = new URLSearchParams(location.hash.slice(1));

	for (const key in DEFAULTS)
		state[key] = Array.isArray(DEFAULTS[key]) ? fields.getAll(key) :
			     fields.get(key) ?? DEFAULTS[key];
}

function fragment() {
	const fields = new URLSearchParams();

	for (const key in DEFAULTS)
		if (state[key] != DEFAULTS[key])
			for (const value of [state[key]].flat())
				fields.append(key, value);
	return `#${fields}`;
}

// A choice that changes nothing leaves the browser's history alone.
function choose(changes, { replace = false } = {}) {
	const before = fragment();

	Object.assign(state, changes);
	if (fragment() == before)
		return;
	render();
	history[replace ? "replaceState" : "pushState"](null, "", fragment());
}

// Buttons of which one is pressed: `options` pairs values with their titles.
function drawChoice(container, current, options, pick) {
	container.replaceChildren(...options.map(([value, title]) => element("button", {
		value, ariaPressed: String(value == current), onclick: () => pick(value),
	}, title)));
}
