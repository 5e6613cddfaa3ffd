// SPDX-License-Identifier: GPL-2.0
// Sortable tables and histograms.

const FIRST_ROWS = 200;
const tableStates = new Map();

// A column has a title, `value` to sort by, and `show` to render that.
// `estimated`, if given, says for a row whether the value is an estimate.
function numberColumn(title, key, show, more = {}) {
	const value = typeof key == "string" ? row => row[key] == null ? null : Number(row[key]) : key;

	return { title, value, show, ...more };
}

function textColumn(title, key, more = {}) {
	const value = typeof key == "string" ? row => row[key] : key;

	return { title, value, show: text => text, className: "text", isText: true, ...more };
}

function functionLink(label) {
	return element("button", {
		className: "link", onclick: () => choose({ selected: label }),
	}, label);
}

// Rows without a value come last, whichever the direction.
function sortRows(rows, column, descending) {
	const keyed = rows.map(row => [column.value(row), row]);

	keyed.sort(([a], [b]) => (a == null) - (b == null) ||
		   ((a > b) - (a < b)) * (descending ? -1 : 1));
	return keyed.map(([, row]) => row);
}

function cell(column, row, most) {
	const value = column.value(row);
	const result = element("td", { className: column.className ?? "" },
			       value == null ? "" : column.show(value, row));

	if (value != null && column.estimated?.(row))
		result.prepend("\u2248");
	result.classList.toggle("zero", value === 0 && column.show == time);
	if (column.show == time || column.show == size)
		result.title = value == null ? "" : count(value);
	if (most) {
		result.classList.add("share");
		result.style.setProperty("--share", percent(value, most));
	}
	return result;
}

// `id` names the table, whose order outlives a redraw. The search box keeps
// the rows in whose text it finds something.
function table(id, columns, allRows, sortBy) {
	if (!tableStates.has(id))
		tableStates.set(id, { title: sortBy, descending: true, limit: FIRST_ROWS });

	const chosen = tableStates.get(id);
	const sorted = columns.find(({ title }) => title == chosen.title);
	const texts = columns.filter(({ isText }) => isText);
	const test = matcher(state.search);
	const found = allRows.filter(row => texts.some(({ value }) => test(value(row))));
	const rows = sorted ? sortRows(found, sorted, chosen.descending) : found;
	const most = columns.map(column => column.bar && greatest(rows, column.value));

	function update(changes) {
		Object.assign(chosen, changes);
		render();
	}

	const heading = column => element("th", {
		className: column.isText ? "text" : "", title: column.help ?? "",
		ariaSort: column != sorted ? null : chosen.descending ? "descending" : "ascending",
	}, element("button", { onclick: () => update({
		title: column.title,
		descending: column == sorted ? !chosen.descending : !column.isText,
	}) }, column.title));

	const line = row => element("tr", {
		className: row.label && row.label == state.selected ? "selected" : "",
	}, columns.map((column, i) => cell(column, row, most[i])));

	if (!rows.length)
		return note(allRows.length ? "Nothing matches the search." : "None.");
	return element("div", { className: "scroll" },
		element("table", { id },
			element("thead", {}, element("tr", {}, columns.map(heading))),
			element("tbody", {}, rows.slice(0, chosen.limit).map(line))),
		rows.length <= chosen.limit ? null : element("button", {
			className: "more", onclick: () => update({ limit: 5 * chosen.limit }),
		}, `Show more (${count(rows.length - chosen.limit)} left)`));
}

// A function's buckets: one for each time below 8 ns, then four an octave.
function bucketIndex(ns) {
	const octave = Math.floor(ns).toString(2).length - 1;

	return ns < 8 ? ns : 4 * (octave - 2) + Math.floor(ns / 2 ** (octave - 2));
}

// Buckets are [lo, hi, count]. `slots` has one for each bar, or a gap.
function bars(slots, show) {
	const most = greatest(slots, bucket => bucket[2]);

	return element("div", { className: "histogram" }, Array.from(slots, bucket => {
		const bar = element("span");

		if (bucket?.[2]) {
			const [lo, hi, samples] = bucket;

			bar.title = `${show(lo)} ${hi >= 2 ** 64 ? "and more" : `to ${show(hi)}`}: ` +
				count(samples);
			// One outlier among millions must still be seen.
			bar.style.setProperty("--share", `max(2px, ${percent(samples, most)})`);
		}
		return bar;
	}));
}

// The lowest and the highest of the buckets that these functions use.
function bucketRange(rows) {
	const used = rows.filter(row => row?.buckets.length);

	return [used.reduce((lo, row) => Math.min(lo, row.buckets[0][0]), Infinity),
		greatest(used, row => row.buckets.at(-1)[0])];
}

// Draw wall times on a logarithmic axis, `merge` buckets to a bar.
function timeHistogram(buckets, [lowest, highest], merge = 1) {
	const slot = ns => Math.floor((bucketIndex(ns) - bucketIndex(lowest)) / merge);
	const slots = new Array(slot(highest) + 1);

	for (const [lo, hi, samples] of buckets) {
		const [first, , earlier] = slots[slot(lo)] ?? [lo, hi, 0];

		slots[slot(lo)] = [first, hi, earlier + samples];
	}
	return bars(slots, time);
}

function axis(left, right) {
	return element("div", { className: "axis" },
		       element("span", {}, left), element("span", {}, right));
}
