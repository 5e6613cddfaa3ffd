// SPDX-License-Identifier: GPL-2.0
// A function's callers and callees, by the same rules as view/tree.c.

const NO_CALLER = "(no hooked caller)";

// Whether an outer call of the same function already holds this path's
// inclusive figures: for callees in the same row, and for callers in any row.
function isNested({ parent, frame }, path, callees) {
	for (let outer = parent[path]; outer >= 0; outer = parent[outer])
		if (frame[outer] == frame[path] &&
		    (!callees || frame[parent[outer]] == frame[parent[path]]))
			return true;
	return false;
}

// The named value of a path with all that is below it.
function inclusive(side, name) {
	const { paths } = profiles[side];

	if (Object.hasOwn(paths.inclusive, name))
		return path => paths.inclusive[name][path];

	const { all } = tree.weights(name)[side];

	return path => all[tree.places[side][path]];
}

// Returns rows of `label`, `calls`, `total` and `other`, which is the value
// with that name, or 0 without a name. The greatest comes first.
function relatives(side, label, callees, otherName) {
	const { frames, paths } = profiles[side];
	const chosen = frames.indexOf(label);
	const own = name => path => tree.weights(name)[side].self[tree.places[side][path]];
	const [calls, self] = [own("calls"), own("self_ns")];
	const other = otherName ? inclusive(side, otherName) : () => 0;
	const rows = new Map();

	// Only the paths that are calls have a total. The others are call sites.
	paths.inclusive.total_ns.forEach((total, path) => {
		const parent = paths.parent[path];

		if (paths.frame[callees ? parent : path] != chosen ||
		    !(calls(path) || self(path) || other(path)))
			return;

		const relative = paths.frame[callees ? path : parent];
		const row = rows.get(relative) ??
			{ label: frames[relative] ?? NO_CALLER, calls: 0, total: 0, other: 0 };

		rows.set(relative, row);
		row.calls += calls(path);
		if (isNested(paths, path, callees)) {
			row.isRecursive = true;
			return;
		}
		row.total += total;
		row.other += other(path);
	});

	const key = measure().name == "calls" ? "calls" : "other";

	return [...rows.values()].sort((a, b) =>
		b[key] - a[key] || b.total - a.total || b.calls - a.calls);
}
