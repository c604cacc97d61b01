// Reads the tables that reports/page/columns.c writes.
"use strict";

/**
 * @param {string} base64
 * @returns {Promise<Uint8Array>}
 */
async function inflate(base64) {
    const text = atob(base64);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++)
        bytes[i] = text.charCodeAt(i);
    // TypeScript 4 knows neither this class nor the browser's kind of stream.
    const inflater = new /** @type {any} */ (window).DecompressionStream("deflate");
    const stream = /** @type {any} */ (new Blob([bytes]).stream()).pipeThrough(inflater);
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

/**
 * Fills the column, and returns where the next one starts.
 * @param {Float64Array} column
 * @param {boolean} isSteps
 * @param {Uint8Array} bytes
 * @param {number} at
 */
function decodeColumn(column, isSteps, bytes, at) {
    for (let row = 0, previous = 0; row < column.length; row++) {
        const isNegative = bytes[at] & 1;
        let size = (bytes[at] & 127) >> 1;
        for (let scale = 64; bytes[at++] & 128; scale *= 128)
            size += (bytes[at] & 127) * scale;
        column[row] = previous + (isNegative ? -size - 1 : size);
        previous = isSteps ? column[row] : 0;
    }
    return at;
}

/** @param {TableData} data */
async function readTable({names, rows, data}) {
    const bytes = await inflate(data);
    /** @type {Table} */
    const table = {};
    let at = 0;
    for (const name of names.split(" ")) {
        const column = table[name.replace("+", "")] = new Float64Array(rows);
        at = decodeColumn(column, name.startsWith("+"), bytes, at);
    }
    return table;
}

/**
 * @param {Record<string, TableData>} tables
 * @returns {Promise<Record<string, Table>>}
 */
async function readTables(tables) {
    return Object.fromEntries(await Promise.all(
        Object.entries(tables).map(async ([name, data]) => [name, await readTable(data)])));
}
