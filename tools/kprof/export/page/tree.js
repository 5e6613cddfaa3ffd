// SPDX-License-Identifier: GPL-2.0
// The call paths of one profile, or of two laid over each other.

class Tree {
	// Node 0 stands above all roots, and a parent precedes its children.
	constructor(profiles) {
		this.profiles = profiles;
		this.labels = ["all"];
		this.frames = new Map();
		this.parent = [-1];
		this.frame = [0];
		this.children = [[]];
		this.cache = new Map();

		const known = new Map();

		this.places = profiles.map(profile => this.overlay(profile, known));
	}

	intern(label) {
		if (!this.frames.has(label))
			this.frames.set(label, this.labels.push(label) - 1);
		return this.frames.get(label);
	}

	// Return where each of the profile's paths lies in this tree.
	overlay({ frames, paths }, known) {
		const ours = frames.map(label => this.intern(label));
		const places = [];

		paths.parent.forEach((theirParent, path) => {
			const parent = theirParent < 0 ? 0 : places[theirParent];
			const frame = ours[paths.frame[path]];
			const key = `${parent} ${frame}`;

			if (!known.has(key)) {
				known.set(key, this.parent.length);
				this.children[parent].push(this.parent.length);
				this.children.push([]);
				this.parent.push(parent);
				this.frame.push(frame);
			}
			places.push(known.get(key));
		});
		return places;
	}

	// For each profile, the named value on every node: `self` without the
	// node's children and `all` with them.
	weights(name) {
		if (!this.cache.has(name))
			this.cache.set(name, this.profiles.map((_, side) => this.weigh(side, name)));
		return this.cache.get(name);
	}

	weigh(side, name) {
		const self = new Float64Array(this.parent.length);
		const pairs = this.profiles[side].values.find(value => value.name == name)?.pairs ?? [];

		for (let i = 0; i < pairs.length; i += 2)
			self[this.places[side][pairs[i]]] += pairs[i + 1];

		const all = self.slice();

		for (let node = all.length - 1; node > 0; node--)
			all[this.parent[node]] += all[node];
		return { self, all };
	}

	// The nodes whose frame passes the test, and that lie below no other.
	outermost(test) {
		const covered = new Uint8Array(this.parent.length);
		const found = [];

		for (let node = 1; node < covered.length; node++) {
			covered[node] = covered[this.parent[node]];
			if (!covered[node] && test(this.frame[node])) {
				covered[node] = 1;
				found.push(node);
			}
		}
		return found;
	}
}

// One box of a flame graph. It merges the tree's nodes that read the same
// from the graph's root, and finds its children only when they are drawn.
//
// Each member is a pair: the node where the box stands, and the node whose
// weight it carries. They differ only in a graph that runs towards callers.
class Box {
	constructor(view, parent, frame, members) {
		Object.assign(this, { view, parent, frame, members });
		this.label = view.tree.labels[frame];
		this.values = view.weights.map(weights =>
			sum(members, ([, origin]) => weights[view.carried][origin]));
	}

	static root(tree, name, { upward, focus }) {
		const weights = tree.weights(name);
		const frame = tree.frames.get(focus);
		const view = { tree, weights, upward, carried: "all" };
		let nodes = [0];

		if (frame && upward && name == "calls") {
			// Callers share the function's own calls, and not those below it.
			view.carried = "self";
			nodes = [...tree.parent.keys()].filter(node => tree.frame[node] == frame);
		} else if (frame) {
			nodes = tree.outermost(other => other == frame);
		} else if (upward) {
			view.carried = "self";
			nodes = [...tree.parent.keys()].filter(node =>
				weights.some(({ self }) => self[node]));
		}
		return new Box(view, null, frame ?? 0, nodes.map(node => [node, node]));
	}

	*steps() {
		const { tree, upward } = this.view;

		for (const [node, origin] of this.members) {
			if (!upward)
				for (const child of tree.children[node])
					yield [child, child];
			else if (!this.frame)
				yield [node, origin];
			else if (tree.parent[node] > 0)
				yield [tree.parent[node], origin];
		}
	}

	get children() {
		if (this.found)
			return this.found;

		const groups = new Map();

		for (const member of this.steps()) {
			const frame = this.view.tree.frame[member[0]];

			if (!groups.has(frame))
				groups.set(frame, []);
			groups.get(frame).push(member);
		}
		this.found = [...groups].map(([frame, members]) =>
			new Box(this.view, this, frame, members));
		return this.found;
	}

	// Add up another value over the nodes whose weight this box carries.
	own(name, side) {
		const { self } = this.view.tree.weights(name)[side];

		return sum(this.members, ([, origin]) => self[origin]);
	}

	get path() {
		return this.parent ? [...this.parent.path, this.label] : [];
	}

	// Follow a path as far as it leads to boxes that have a width.
	descend(path, side) {
		let box = this;

		for (const label of path) {
			const next = box.children.find(child => child.label == label);

			if (!next?.values[side])
				break;
			box = next;
		}
		return box;
	}
}
