// SPDX-License-Identifier: GPL-2.0
// Numbers as text, and elements from values. The page's scripts are joined
// into one, with this file first.
"use strict";

const byId = id => document.getElementById(id);

// Strings become text nodes, so nothing from a profile is parsed as markup.
function element(tag, properties = {}, ...children) {
	const result = Object.assign(document.createElement(tag), properties);

	result.append(...children.flat().filter(child => child != null));
	return result;
}

const note = text => element("p", { className: "note" }, text);
const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const greatest = (items, value) =>
	items.reduce((most, item) => Math.max(most, value(item)), 0);

function scaled(value, step, units) {
	let unit = 0;

	while (Math.abs(value) >= 999.5 && unit < units.length - 1) {
		value /= step;
		unit++;
	}
	const size = Math.abs(value);
	const digits = unit == 0 || size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2;

	return `${value.toFixed(digits)} ${units[unit]}`;
}

// A string of digits keeps all of its 64 bits. A small fraction keeps three digits.
function count(value) {
	if (typeof value == "number" && value % 1 && Math.abs(value) < 100)
		return value.toLocaleString("en-US", { maximumSignificantDigits: 3 });
	return (typeof value == "string" ? BigInt(value) : Math.round(value))
		.toLocaleString("en-US");
}

const time = ns => scaled(Number(ns), 1000, ["ns", "\u00b5s", "ms", "s"]);
const size = bytes => scaled(Number(bytes), 1024, ["B", "KiB", "MiB", "GiB", "TiB"]);
// Makes `show` put the sign for "about" before a figure, if that is an estimate.
const about = (show, isEstimate) => value => (isEstimate ? "\u2248" : "") + show(value);
const timeRange = range => range ? range.map(time).join(" to ") : "";
const inUnit = unit => unit == "ns" ? time : unit == "bytes" ? size : count;
const percent = (part, whole) => `${(whole ? 100 * part / whole : 0).toFixed(1)}%`;

// A relative change; Infinity stands for something that was not there before.
const change = (before, after) => before == after ? 0 : after / before - 1;

function signedPercent(ratio) {
	if (ratio == Infinity)
		return "new";
	return `${ratio > 0 ? "+" : ""}${(100 * ratio).toFixed(1)}%`;
}

function regExpOrNull(source) {
	try {
		return new RegExp(source, "i");
	} catch {
		return null;
	}
}

// A query matches as plain text, as a regular expression, or as a pattern such as
// "*_iget". It is tried on a label both with and without the module, so that
// "^xfs_iget$" finds "xfs_iget [xfs]". A query with a module, as in "[ext4]", is plain text.
function matcher(typed) {
	const query = typed.trim();
	const glob = query.replaceAll(".", "\\.").replaceAll("?", ".").replace(/\*+/g, ".*");
	const patterns = /^\[[^\]]*\]$| \[/.test(query) ? [] : [
		regExpOrNull(query), /^[\w.*?]+$/.test(query) && regExpOrNull(`^${glob}$`),
	].filter(Boolean);

	return text => text.toLowerCase().includes(query.toLowerCase()) || patterns.some(pattern =>
		pattern.test(text) || pattern.test(text.replace(/(#\d+)?( \[[^\]]*\])?$/, "")));
}
