// SPDX-License-Identifier: GPL-2.0
// The header, the tabs and the keys.

const TABS = [
	["flame", "Flame graph"],
	["functions", "Functions", isDiff ? functionsDiffTab : functionsTab],
	["tasks", "Tasks", tasksTab],
	["calls", "Slow and in flight", callsTab],
	tracedCalls.length && ["timeline", "Timeline", timelineTab],
	profile.errors && ["errors", "Errors", errorsTab],
	profile.splits.length && ["splits", "By value", splitsTab],
	["counters", "Counters", countersTab],
	["setup", "Setup", setupTab],
].filter(Boolean);

const lossesOf = ({ metrics }) => metrics.filter(({ loss }) => loss);
const sideName = side => isDiff ? ["Before: ", "After: "][side] : "";

function summary(each, side) {
	const fact = (value, words) => element("span", {}, element("b", {}, value), ` ${words}`);
	const { host, release, machine, cpus, elapsed_ns, overhead_ns } = each.system;

	return element("div", {},
		element("span", {}, element("b", {}, sideName(side)),
			[host, release, machine].filter(word => word && word != "(none)").join(" ")),
		fact(count(cpus), cpus == 1 ? "CPU" : "CPUs"),
		fact(time(elapsed_ns), "recorded"),
		fact(count(sum(each.functions, row => row.calls)), each.per_calls ? "calls for each" : "calls"),
		fact(count(sum(each.functions, row => row.calls > 0)), "functions"),
		fact(time(overhead_ns), "of overhead removed"),
		lossesOf(each).length ? null : fact("nothing", "lost"));
}

function drawHeader() {
	document.title = `${data.title} \u2013 kprof`;
	byId("title").textContent = data.title;
	byId("summary").append(...profiles.map(summary));
	if (profiles[0].timing != profile.timing)
		byId("caveats").append(element("div", {}, `The timing differs (${profiles[0].timing}, ` +
			`then ${profile.timing}), which alone changes the times.`));
	profiles.forEach((each, side) => {
		for (const caveat of each.caveats)
			byId("caveats").append(element("div", {}, sideName(side), caveat));
		for (const { name, value, help } of lossesOf(each))
			byId("losses").append(element("div", {}, sideName(side),
				element("b", {}, `${name} ${count(value)}`), ` ${help}`));
	});
}

function drawPage() {
	const [tab, , content] = TABS.find(([id]) => id == state.tab) ?? TABS[0];

	drawChoice(byId("tabs"), tab, TABS, id => choose({ tab: id }));
	if (byId("search").value != state.search)
		byId("search").value = state.search;
	hideTooltip();
	byId("flame").hidden = Boolean(content);
	byId("tables").hidden = !content;
	drawDetails();
	if (!content) {
		drawFlame();
		return;
	}
	byId("tables").replaceChildren(...content());
	if (profile.is_slice && (tab == "tasks" || tab == "counters"))
		byId("tables").prepend(note("Of the whole recording: neither sliced nor divided."));
	if (isDiff && tab != "functions" && tab != "counters")
		byId("tables").prepend(note("Of the later profile."));
}

const render = () => redraw(drawPage);

byId("search").oninput = event => choose({ search: event.target.value }, { replace: true });

addEventListener("keydown", event => {
	if (event.key == "/" && !event.target.matches("input")) {
		event.preventDefault();
		byId("search").select();
		byId("search").focus();
	} else if (event.key == "Escape") {
		event.preventDefault();
		if (state.search)
			choose({ search: "" }, { replace: true });
		else
			choose(byId("flame").hidden ? { selected: "" } : UNZOOMED);
	}
});
addEventListener("resize", () => {
	if (byId("flame").hidden)
		document.querySelectorAll(".scroll").forEach(revealSortedColumn);
	else
		redraw(drawFlame);
});
addEventListener("popstate", () => {
	readFragment();
	render();
});

drawHeader();
readFragment();
render();
