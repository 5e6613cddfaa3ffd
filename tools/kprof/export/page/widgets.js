// SPDX-License-Identifier: GPL-2.0
// Sortable tables and histograms.

const FIRST_ROWS = 200;
const rowLimits = new Map();
const unfolded = new Set();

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
		className: "link", onclick: event => openPanel(label, event.currentTarget),
	}, label);
}

// A section that is built only once it is opened, and then stays open. `key` names it.
function folded(key, title, content) {
	const summary = element("summary", { id: `fold-${key}` }, title);
	const result = element("details", { open: unfolded.has(key) }, summary);
	const fill = () => {
		if (result.open && !summary.nextSibling)
			result.append(...content());
	};

	result.ontoggle = () => {
		unfolded[result.open ? "add" : "delete"](key);
		fill();
	};
	fill();
	return result;
}

// The first column is text. `titles`, if given, head the columns.
function plainTable(rows, titles) {
	const line = (tag, cells) => element("tr", {}, cells.map((content, i) =>
		element(tag, { className: i ? "" : "text" }, content)));

	return element("table", {}, titles && line("th", titles), rows.map(cells => line("td", cells)));
}

// The choice of order is "ID:down:TITLE" or "ID:up:TITLE" in state.sort.
function orderOf(id, usualTitle) {
	const entry = state.sort.find(each => each.startsWith(`${id}:`)) ?? `${id}:down:${usualTitle}`;
	const [direction, ...title] = entry.slice(id.length + 1).split(":");

	return { title: title.join(":"), descending: direction != "up" };
}

function chooseOrder(id, title, descending) {
	choose({ sort: [...state.sort.filter(each => !each.startsWith(`${id}:`)),
			`${id}:${descending ? "down" : "up"}:${title}`] });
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

// What the headings' tooltips say, for those who cannot point at them.
function columnHelp(id, columns) {
	const explained = columns.filter(({ help }) => help);

	return !explained.length ? null : folded(`help-${id}`, "What the columns mean", () =>
		explained.map(({ title, help }) => note(`${title}: ${help}`)));
}

// `id` names the table, whose order is kept in the address. The search box keeps
// the rows in whose text it finds something. `whyEmpty` stands in for no rows.
function table(id, columns, allRows, sortBy, whyEmpty = "None.") {
	const chosen = orderOf(id, sortBy);
	const limit = rowLimits.get(id) ?? FIRST_ROWS;
	const sorted = columns.find(({ title }) => title == chosen.title);
	const texts = columns.filter(({ isText }) => isText);
	const test = matcher(state.search);
	const found = allRows.filter(row => texts.some(({ value }) => test(value(row))));
	const rows = sorted ? sortRows(found, sorted, chosen.descending) : found;
	const most = columns.map(column => column.bar && greatest(rows, column.value));

	function showMore() {
		rowLimits.set(id, 5 * limit);
		render();
		focusFirst(byId(id).tBodies[0].rows[limit].querySelector("button"),
			   byId(`${id}-more`), byId(`${id}-scroll`));
	}

	const heading = column => element("th", {
		className: column.isText ? "text" : "", title: column.help ?? "",
		ariaSort: column != sorted ? null : chosen.descending ? "descending" : "ascending",
	}, element("button", { onclick: () => chooseOrder(id, column.title,
		column == sorted ? !chosen.descending : !column.isText) }, column.title));

	const line = row => element("tr", {
		className: row.label && row.label == state.selected ? "selected" : "",
	}, columns.map((column, i) => cell(column, row, most[i])));

	if (!rows.length)
		return note(allRows.length ? "Nothing matches the search." : whyEmpty);
	return element("div", {},
		element("div", { className: "scroll", id: `${id}-scroll`, tabIndex: 0 },
			element("table", { id },
				element("thead", {}, element("tr", {}, columns.map(heading))),
				element("tbody", {}, rows.slice(0, limit).map(line)))),
		rows.length <= limit ? null : element("button", {
			className: "more", id: `${id}-more`, onclick: showMore,
		}, `Show more (${count(rows.length - limit)} left)`),
		columnHelp(id, columns));
}

// A function's buckets: one for each time below 8 ns, then four an octave.
function bucketIndex(ns) {
	const octave = Math.floor(ns).toString(2).length - 1;

	return ns < 8 ? ns : 4 * (octave - 2) + Math.floor(ns / 2 ** (octave - 2));
}

const bucketTitle = ([lo, hi], show) => `${show(lo)} ${hi >= 2 ** 64 ? "and more" : `to ${show(hi)}`}`;

// The figures behind a histogram's bars.
function bucketList(key, buckets, show) {
	return folded(`buckets-${key}`, "As a table", () => [plainTable(buckets
		.filter(bucket => bucket[2]).map(bucket => [bucketTitle(bucket, show), count(bucket[2])]))]);
}

// Buckets are [lo, hi, count]. `slots` has one for each bar, or a gap.
function bars(slots, show) {
	const most = greatest(slots, bucket => bucket[2]);

	return element("div", { className: "histogram" }, Array.from(slots, bucket => {
		const bar = element("span");

		if (bucket?.[2]) {
			const samples = bucket[2];

			bar.title = `${bucketTitle(bucket, show)}: ${count(samples)}`;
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
