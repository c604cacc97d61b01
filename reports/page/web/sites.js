// Sums by site: the code that a person would blame. rt-report has found each row's site already.
"use strict";

// As in analysis/queries/site_costs.c.
const NOTABLE_SHARE = 0.1;
const MOST_SHARE = 0.75;
const DOMINANT_SHARE = 0.9;

/**
 * @typedef {object} SiteCost
 * @property {string} name such as "copy <- parse"
 * @property {NamedFunction} own the function to blame, at its heaviest line
 * @property {boolean} isOwn whether that is the user's own code
 * @property {number} value
 * @property {number} heaviest the value at that line
 * @property {number[]} members entries of the table of sites
 */

/**
 * @param {string} leaf
 * @param {string | null} caller
 */
function siteName(leaf, caller) {
    return caller ? `${leaf} <- ${caller}` : leaf;
}

/**
 * As the tables of memory name it, or when `isCharged`, as the summary does.
 * @param {Recording} recording
 * @param {number} site
 * @param {boolean} isCharged
 */
function nameOfSite(recording, site, isCharged) {
    const {leaf, caller, chargedLeaf, chargedCaller} = recording.tables.sites;
    return siteName(recording.nameOf((isCharged ? chargedLeaf : leaf)[site]),
        recording.nameOf((isCharged ? chargedCaller : caller)[site]));
}

/**
 * @param {Recording} recording
 * @param {Float64Array} values by row
 */
function sumBySite(recording, values) {
    return sumBy(recording.rows.site, recording.tables.sites.leaf.length, values);
}

/**
 * Joins those of one name. The heaviest comes first.
 * @param {SiteCost[]} costs
 */
function joinSites(costs) {
    /** @type {Map<string, SiteCost>} */
    const byName = new Map();
    for (const cost of costs) {
        const known = byName.get(cost.name);
        if (!known) {
            byName.set(cost.name, cost);
            continue;
        }
        known.value += cost.value;
        cost.members.forEach(member => known.members.push(member));
        if (cost.heaviest > known.heaviest)
            [known.own, known.heaviest] = [cost.own, cost.heaviest];
    }
    return [...byName.values()].sort((a, b) => b.value - a.value);
}

/**
 * @param {Recording} recording
 * @param {Float64Array} sums by site
 * @param {boolean} isCharged
 */
function siteCosts(recording, sums, isCharged) {
    const {frame, isOwn} = recording.tables.sites;
    /** @type {SiteCost[]} */
    const costs = [];
    sums.forEach((value, site) => {
        if (value > 0)
            costs.push({name: nameOfSite(recording, site, isCharged), own: recording.position(frame[site]),
                isOwn: isOwn[site] > 0, value, heaviest: value, members: [site]});
    });
    return joinSites(costs);
}

/**
 * The summary's rows, in which a function of the user's own takes in its lesser calls to libraries.
 * @param {Recording} recording
 * @param {Float64Array} values by row
 */
function blamedSites(recording, values) {
    const costs = siteCosts(recording, sumBySite(recording, values), true);
    if (recording.options.native)
        return costs;
    const total = sum(values);
    const byFunction = new Map();
    for (const {own, value} of costs)
        byFunction.set(own.name, (byFunction.get(own.name) || 0) + value);
    return joinSites(costs.map(cost => {
        const whole = byFunction.get(cost.own.name);
        const standsApart = cost.value >= DOMINANT_SHARE * whole ||
            (whole >= MOST_SHARE * total && cost.value >= NOTABLE_SHARE * total);
        return standsApart || !cost.isOwn ? cost : {...cost, name: cost.own.name};
    }));
}

/**
 * A difference's rows, in which a function takes in all that it is blamed for.
 * @param {Recording} recording
 * @param {Float64Array} values by row
 */
function owningSites(recording, values) {
    return joinSites(siteCosts(recording, sumBySite(recording, values), true)
        .map(cost => ({...cost, name: cost.own.name})));
}
