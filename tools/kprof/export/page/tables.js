// SPDX-License-Identifier: GPL-2.0
// The tabs that consist of tables.

const perCall = (row, key) => row?.calls && row[key] != null ? row[key] / row.calls : null;
const heading = text => element("h2", {}, text);

function marks(row) {
	return (row.noisy ? " ~" : "") + (row.partial ? " (partial)" : "");
}

const MARKS = "\u2248 marks an estimate, and an empty cell a time that was not taken. " +
	"~ marks a self time under the noise floor, which means little. " +
	"A partial function was unhooked on the way and misses later calls.";

const inSlice = profile.is_slice ? " in the slice" : "";
const NO_CALLS = "No call of a hooked function returned. Setup shows what was to be hooked.";

// For columns: whether a function's own sums are estimates, and whether self times are.
const ofSums = { estimated: row => row.estimated };
const ofSelf = { estimated: () => isEstimated };

const functionColumn = textColumn("Function", "label", {
	show: (label, row) => [functionLink(label), marks(row)],
});

function changeColumn(title, value, show = signedPercent) {
	return numberColumn(title, value, amount => element("span", {
		className: amount > 0 ? "worse" : amount < 0 ? "better" : "",
	}, show(amount)));
}

function functionsTab() {
	const range = bucketRange(profile.functions);

	return [table("functions", [
		functionColumn,
		numberColumn("Calls", "calls", count),
		numberColumn("Self", "self_ns", time,
			     { ...ofSelf, bar: true, help: "CPU time, less that of the hooked calls it made" }),
		numberColumn("Total", "total_ns", time, { ...ofSums, help: "CPU time, with all it calls" }),
		numberColumn("Range", row => row.total_range?.[1], (_, row) => timeRange(row.total_range),
			     { help: "Where the true total should lie" }),
		numberColumn("Total/call", row => perCall(row, "total_ns"), time, ofSums),
		numberColumn("Sleep", "sleep_ns", time, { ...ofSums, help: "Blocked" }),
		numberColumn("Wait", "wait_ns", time, { ...ofSums, help: "Runnable, but off the CPU" }),
		numberColumn("IRQ", "irq_ns", time, { ...ofSums, help: "Taken by interrupts" }),
		numberColumn("p50", "p50_ns", time, { ...ofSums, help: "Median wall time of a call" }),
		numberColumn("p99", "p99_ns", time, { ...ofSums, help: "Of wall time" }),
		numberColumn("Max", "max_ns", time, { help: "Longest wall time of a timed call" }),
		numberColumn("Wall time", row => row.buckets.length ? row.p50_ns : null,
			     (_, row) => timeHistogram(row.buckets, range, 4),
			     { help: "Calls by wall time, on one logarithmic axis for all rows" }),
	], profile.functions.filter(row => row.calls), profile.lacks_times ? "Calls" : "Self", NO_CALLS),
	note(MARKS)];
}

function functionsDiffTab() {
	const rows = [...new Set(functionsByLabel.flatMap(each => [...each.keys()]))].map(label => {
		const [before, after] = functionsByLabel.map(each => each.get(label));

		return { label, before, after, noisy: before?.noisy || after?.noisy,
			 partial: before?.partial || after?.partial };
	}).filter(row => row.before?.calls || row.after?.calls);
	const side = (title, key, name, number) =>
		numberColumn(`${title} ${name}`, row => perCall(row[name], key), time, {
			estimated: row => (key == "self_ns" ? profiles[number] : row[name]).estimated,
		});
	const each = (title, key) => [
		side(title, key, "before", 0), side(title, key, "after", 1),
		changeColumn(`${title} change`, row => {
			const times = [perCall(row.before, key), perCall(row.after, key)];

			return times.includes(null) ? null : change(...times);
		}),
	];
	// A function that did not run took no time, but one that was only counted has none.
	const selfChange = ({ before = { self_ns: 0 }, after = { self_ns: 0 } }) =>
		before.self_ns == null || after.self_ns == null ? null : after.self_ns - before.self_ns;

	return [table("functions", [
		functionColumn,
		numberColumn("Calls before", row => row.before?.calls ?? 0, count),
		numberColumn("Calls after", row => row.after?.calls ?? 0, count),
		...each("Self/call", "self_ns"),
		...each("Total/call", "total_ns"),
		{ ...changeColumn("Self change", selfChange, ns => (ns > 0 ? "+" : "") + time(ns)),
		  ...ofSelf },
	], rows, profile.lacks_times ? "Calls after" : "Self change", NO_CALLS), note(MARKS)];
}

function tasksTab() {
	const figure = { estimated: () => profile.estimated };
	const columns = [
		textColumn("Task", "name"),
		numberColumn("PID", "pid", (pid, row) => row.exited ? `${count(row.exited)} exited` :
			     String(pid)),
		numberColumn("Calls", "calls", count),
	];

	if (profile.lacks_times)
		return [table("tasks", columns, profile.tasks, "Calls", "No task made a hooked call.")];
	return [table("tasks", [
		...columns,
		numberColumn("CPU", "cpu_ns", time, { ...figure, bar: true }),
		numberColumn("Sleep", "sleep_ns", time, figure),
		numberColumn("Wait", "wait_ns", time, figure),
		numberColumn("IRQ", "irq_ns", time, figure),
		numberColumn("Overhead", "overhead_ns", time),
		numberColumn("Depth", "max_depth", count, { help: "Greatest depth of hooked calls" }),
		numberColumn("Stack", "max_stack_bytes", size, { help: "Greatest kernel stack use" }),
	], profile.tasks, "CPU", "No task made a hooked call.")];
}

function pathText(path) {
	const { parent, frame } = profile.paths;
	const labels = [];

	for (; path >= 0; path = parent[path])
		labels.unshift(profile.frames[frame[path]]);
	return labels.join(" \u203a ");
}

// A sum of runs that had different thresholds has the text "mixed".
function slowThreshold() {
	const ns = Number(setting("slow_ns") ?? 0);

	return Number.isNaN(ns) ? "each run's own threshold" : ns && `the threshold of ${time(ns)}`;
}

function describeThreshold() {
	const others = tracedCalls.length && profile.errors ? ", or traced calls that failed" : "";

	return slowThreshold() && profile.slow.length ? [note(`Slower than ${slowThreshold()}${others}.`)] : [];
}

function whyNoSlowCalls() {
	return slowThreshold() ? `No timed call${inSlice} was slower than ${slowThreshold()}.` :
		"Slow calls were not recorded. To keep them, give a threshold: kprof record --slow 5ms";
}

function callsTab() {
	const path = textColumn("Path", row => pathText(row.path), { className: "prose" });
	const who = [textColumn("Task", "name"), numberColumn("PID", "pid", String)];

	return [heading("Slow calls"), ...describeThreshold(), table("slow", [
		functionColumn, ...timelineColumns(), ...who,
		numberColumn("Wall", "wall_ns", time, { bar: true }),
		numberColumn("CPU", "total_ns", time),
		numberColumn("Sleep", "sleep_ns", time),
		numberColumn("Wait", "wait_ns", time),
		numberColumn("IRQ", "irq_ns", time),
		...profile.slow.some(call => call.waker) ? [textColumn("Woken by", call => call.waker ?? "")] : [],
		path,
	], profile.slow, "Wall", whyNoSlowCalls()), heading("Calls in flight"), table("inflight", [
		functionColumn, ...who,
		textColumn("State", "state"),
		numberColumn("Depth", "depth", count),
		numberColumn("Elapsed", "elapsed_ns", time, { bar: true }),
	], profile.inflight, null, `No timed call${inSlice} was open when the profile was saved.`)];
}

function errorStory({ cause, cause_errno, at_once, became }) {
	return [cause && `${at_once ? "turned from" : "after"} ${cause_errno} of ${cause}`,
		became && `turned into ${became}`].filter(Boolean).join("; ");
}

function errorsTab() {
	const columns = [
		numberColumn("Count", "count", count, { bar: true }),
		textColumn("Errno", "errno"),
		textColumn("Began in", "label", { show: (label, row) => [
			functionLink(label), row.guessed ? " (guessed)" : "", row.inferred ? " (inferred)" : "",
		] }),
		textColumn("Reached", "reached"),
		textColumn("Other errnos", errorStory, { className: "prose" }),
		textColumn("Path", row => pathText(row.path), { className: "prose" }),
	];
	const isHandled = ({ outcome }) => outcome == "handled" || outcome == "converted";

	return [heading("Failed system calls and other outermost calls"),
		table("errors", columns, profile.errors.filter(row => !isHandled(row)), null,
		      "No outermost hooked call returned an error."),
		heading("Handled on the way up"),
		table("handled", columns, profile.errors.filter(isHandled), null,
		      "No error stopped at a hooked caller."),
		note("Guessed: BTF does not say that the function returns errors. Inferred: the error " +
		     "passed a function that returned void, NULL or an unsigned value.")];
}

function splitsTab() {
	const rows = profile.splits.filter(row => row.calls);
	const range = bucketRange(rows);

	return [table("splits", [
		functionColumn,
		textColumn("Key", "key"),
		textColumn("Value", "value"),
		numberColumn("Calls", "calls", count),
		numberColumn("Total", "total_ns", time, { bar: true }),
		numberColumn("Total/call", row => perCall(row, "total_ns"), time),
		numberColumn("Sleep", "sleep_ns", time),
		numberColumn("p50", "p50_ns", time),
		numberColumn("p99", "p99_ns", time),
		numberColumn("Max", "max_ns", time),
		numberColumn("Wall time", row => row.buckets.length ? row.p50_ns : null,
			     (_, row) => timeHistogram(row.buckets, range, 4)),
	], rows, "Total", "No call of a split function returned.")];
}

function metricValue({ kind, unit, weight, value }) {
	if (kind == "histogram")
		return `${count(value)} ${weight || "samples"}`;
	return element("span", { title: count(value) }, inUnit(unit)(value));
}

function metricHistogram({ name, buckets, unit }) {
	const isUsed = bucket => bucket[2];
	const used = buckets.slice(buckets.findIndex(isUsed), buckets.findLastIndex(isUsed) + 1);
	const show = inUnit(unit);

	return !used.length ? "" : [bars(used, show), axis(show(used[0][0]), show(used.at(-1)[0])),
				    bucketList(`of-${name}`, used, show)];
}

function countersTab() {
	const key = metric => JSON.stringify([metric.group, metric.name]);
	const before = new Map(profiles[0].metrics.map(metric => [key(metric), metric]));
	const earlier = row => before.has(key(row)) ? Number(before.get(key(row)).value) : null;
	const shown = profile.metrics.filter(row => state.search || row.value != 0 || earlier(row));
	const groups = [...new Set(shown.map(metric => metric.group))]
		.sort((a, b) => (a == "profiler") - (b == "profiler"));

	return groups.flatMap(group => {
		const rows = shown.filter(metric => metric.group == group);

		return [heading(group), table(`counters-${encodeURIComponent(group)}`, [
			textColumn("Name", "name"),
			isDiff && numberColumn("Before", earlier,
					       (_, row) => metricValue(before.get(key(row)))),
			numberColumn(isDiff ? "After" : "Value", "value", (_, row) => metricValue(row)),
			rows.some(row => row.buckets.length) &&
			numberColumn("Histogram", row => row.buckets.length,
				     (_, row) => metricHistogram(row), { className: "wide" }),
			textColumn("Description", "help", { className: "prose" }),
		].filter(Boolean), rows)];
	}).concat(note("Counters that are 0 show only in a search."));
}

function setupTab() {
	return [heading("Rules"), table("rules", [
		textColumn("List", "list"), textColumn("Rule", "text"),
	], profile.rules, null, "There were no rules, so no function was selected."),
	heading("Settings"), table("settings", [
		textColumn("Name", "name"), textColumn("Value", "value"),
	], profile.settings), heading("Functions that could not be hooked"), table("skipped", [
		textColumn("Function", "name"), textColumn("Module", "module"),
		textColumn("Reason", "reason", { className: "prose" }),
	], profile.skipped, null, "No selected function was skipped.")];
}
