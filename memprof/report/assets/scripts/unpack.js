// Reads what report/packing.py writes.
"use strict";

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());

  let at = bytes.indexOf(10) + 1;
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  data.columns = {};
  for (const [name, [planes, length]] of Object.entries(data.shapes)) {
    data.columns[name] = joinPlanes(bytes.subarray(at), planes, length);
    at += planes * length;
  }
  return data;
}

function joinPlanes(bytes, planes, length) {
  const values = new (planes <= 2 ? Uint16Array : Float64Array)(length);
  for (let plane = planes - 1; plane >= 0; plane--) {
    const digits = bytes.subarray(plane * length, (plane + 1) * length);
    if (plane === planes - 1) values.set(digits);
    else for (let i = 0; i < length; i++) values[i] = values[i] * 256 + digits[i];
  }
  return values;
}
