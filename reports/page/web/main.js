// Builds the page from its embedded data.
"use strict";

function followTheme() {
    const preference = matchMedia("(prefers-color-scheme: dark)");
    const apply = (/** @type {boolean} */ isDark) => {
        document.documentElement.dataset.theme = isDark ? "dark" : "light";
        byId("theme").textContent = isDark ? "Light" : "Dark";
    };
    preference.addEventListener("change", () => apply(preference.matches));
    byId("theme").addEventListener("click", () => apply(document.documentElement.dataset.theme !== "dark"));
    apply(preference.matches);
}

function listSections() {
    for (const section of document.querySelectorAll("section.card:not([hidden])")) {
        const link = element("a", "", section.getAttribute("aria-label") || "");
        link.href = `#${section.id}`;
        byId("contents").append(link);
    }
}

function main() {
    followTheme();
    /** @type {StackData} */
    const stacks = readData("stacks");
    for (const [path, shown] of stacks.after.short_files)
        shortFiles.set(path, shown);
    const explorer = Object.keys(stacks.after.measures).length ? new Explorer(stacks) : null;
    /** @type {Finder} */
    const find = (name, measure) => explorer ? explorer.find(name, measure) : undefined;
    showOverview(readData("summary"), readData("difference"), find);
    showCollector(readData("gc"), find);
    showGrowth(readData("live"), find);
    showRetention(readData("why"), find);
    listSections();
}

main();
