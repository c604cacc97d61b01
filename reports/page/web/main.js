// Builds the page from its embedded data, and draws it again whenever the state changes.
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

/** With buttons, since a link to a section would take the state's place in the URL. */
function listSections() {
    for (const section of document.querySelectorAll("section.card:not([hidden])"))
        byId("contents").append(
            button("plain", section.getAttribute("aria-label") || "", () => section.scrollIntoView()));
}

/**
 * @param {Query} query
 * @param {Store} store
 */
function stackViews(query, store) {
    const controls = new Controls(query, store);
    const flame = new FlameGraph(query);
    const pointer = new FlamePointer(flame, store);
    const table = new FunctionTable(query, store, name => pointer.reveal(name));
    return [flame, pointer, controls, table, new FunctionDetails(query, table)];
}

async function main() {
    /** @type {StackData} */
    const data = readData("stacks");
    const names = new Names();
    const recordings = [await Recording.read(data.after, names, data)];
    if (data.before)
        recordings.push(await Recording.read(data.before, names, data));
    const query = new Query(data, names, recordings);
    /** @type {{draw: () => void}[]} */
    const views = [];
    const store = new Store(state => {
        query.state = state;
        views.forEach(view => view.draw());
    });
    query.state = store.state;
    views.push(...query.measures.length ? stackViews(query, store) : [], new Overview(query, store),
        new Timeline(query, store), new CollectorPanel(query, store), new LivePanel(query, store, "live"),
        new LivePanel(query, store, "malloc_live"), new TypesPanel(query, store),
        new RetentionPanel(query, store));
    store.draw(store.state);
    listSections();
}

followTheme();
main().catch(error => {
    byId("notes").hidden = false;
    byId("notes").append(element("li", "", `The page cannot be shown (${error}). It needs a browser of ` +
        "2023 or later; rt-report FILE prints the report as text."));
    throw error;
}).finally(() => document.body.setAttribute("aria-busy", "false"));
