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
 * @param {Uint8Array} bytes the lowest byte of each row, then the next, and so on
 * @param {number} rows
 * @param {number} least
 * @param {boolean} isSteps
 */
function decodeColumn(bytes, rows, least, isSteps) {
    // Most columns are indexes, for which whole numbers are faster.
    const isSmall = !isSteps && bytes.length < 4 * rows && Math.abs(least) < 2 ** 30;
    const column = (isSmall ? new Int32Array(rows) : new Float64Array(rows)).fill(least);
    for (let at = 0, scale = 1; at < bytes.length; at += rows, scale *= 256)
        for (let row = 0; row < rows; row++)
            column[row] += bytes[at + row] * scale;
    for (let row = 1; isSteps && row < rows; row++)
        column[row] += column[row - 1];
    return column;
}

/**
 * @param {TableData} data
 * @returns {Promise<Table>}
 */
async function readTable({names, columns, rows, data}) {
    const bytes = await inflate(data);
    let at = 0;
    return Object.fromEntries(names.split(" ").map((name, column) => {
        const [least, ranks] = columns[column];
        const own = bytes.subarray(at, at += ranks * rows);
        return [name.replace("+", ""), decodeColumn(own, rows, least, name.startsWith("+"))];
    }));
}

/**
 * @param {Record<string, TableData>} tables
 * @returns {Promise<Record<string, Table>>}
 */
async function readTables(tables) {
    return Object.fromEntries(await Promise.all(
        Object.entries(tables).map(async ([name, data]) => [name, await readTable(data)])));
}
