// SPDX-License-Identifier: GPL-2.0
// The option --per. The data holds whole numbers, and the page divides them.

const SUMS = ["calls", "timed_calls", "count", "self_ns", "total_ns", "sleep_ns", "wait_ns", "irq_ns"];

// Divides the sums of functions, paths, values and errors by `profile.per_calls`.
function divideSums(profile) {
	const divide = number => number / profile.per_calls;

	for (const row of [...profile.functions, ...profile.splits, ...profile.errors ?? []]) {
		for (const key of SUMS.filter(each => each in row))
			row[key] = divide(row[key]);
		for (const key of ["total_range", "self_range"].filter(each => each in row))
			row[key] = row[key].map(divide);
	}
	for (const value of profile.values)
		value.pairs = value.pairs.map((number, i) => i % 2 ? divide(number) : number);
	for (const name in profile.paths.inclusive)
		profile.paths.inclusive[name] = profile.paths.inclusive[name].map(divide);
}
