// The cheque's image: the overview, the crops and the zoom. A box is [left, top, right, bottom] in fractions.

import { sendGet } from "./api.js";
import { select } from "./dom.js";

const CROP_MARGINS = [0.012, 0.025];
/** The CSS pixels across the whole cheque at which a crop is largest, and the zoom smallest. */
const MAGNIFIED_WIDTH = 2000;
const OUTLINE_COLOR = "#1d4ed8";

let bitmap = null;
let highlightedBox = null;

/** Resolve to the item's image, or to null if it was purged. */
export async function loadImage(itemId) {
  try {
    return await createImageBitmap(await (await sendGet(`items/${itemId}/image`)).blob());
  } catch (error) {
    if (error.code === "not_found") return null;
    throw error;
  }
}

export function showImage(image) {
  bitmap?.close();
  bitmap = image;
  select("#viewer").hidden = !image;
  select("#no-image").hidden = Boolean(image);
  highlightBox(null);
}

export function highlightBox(box) {
  highlightedBox = box;
  if (!bitmap) return;
  const context = drawRegion(select("#viewer canvas"), [0, 0, 1, 1]);
  if (!box) return;
  Object.assign(context, { strokeStyle: OUTLINE_COLOR, lineWidth: bitmap.width / 400 });
  context.strokeRect(...toPixelRectangle(addMargin(box)));
}

export function drawCrop(canvas, box) {
  canvas.hidden = !bitmap || !box;
  if (canvas.hidden) return;
  drawRegion(canvas, addMargin(box));
  canvas.style.maxWidth = `${(MAGNIFIED_WIDTH * canvas.width) / bitmap.width}px`;
}

/** Show the image at full resolution or larger, centered on a point or else on the highlighted box. */
export function openZoom(point) {
  if (!bitmap) return;
  const [left, top, right, bottom] = highlightedBox ?? [0, 0, 1, 1];
  const [x, y] = point ?? [(left + right) / 2, (top + bottom) / 2];
  const canvas = select("#zoom canvas");
  const viewport = canvas.parentElement;
  drawRegion(canvas, [0, 0, 1, 1]);
  canvas.style.width = `${Math.max(bitmap.width, MAGNIFIED_WIDTH)}px`;
  select("#zoom").showModal();
  viewport.scrollTo(x * canvas.clientWidth - viewport.clientWidth / 2, y * canvas.clientHeight - viewport.clientHeight / 2);
}

function addMargin([left, top, right, bottom]) {
  const [x, y] = CROP_MARGINS;
  return [left - x, top - y, right + x, bottom + y].map((edge) => Math.min(Math.max(edge, 0), 1));
}

function toPixelRectangle([left, top, right, bottom]) {
  const { width, height } = bitmap;
  return [left * width, top * height, (right - left) * width, (bottom - top) * height].map(Math.round);
}

function drawRegion(canvas, box) {
  const [x, y, width, height] = toPixelRectangle(box);
  const context = Object.assign(canvas, { width, height }).getContext("2d");
  context.drawImage(bitmap, -x, -y);
  return context;
}

select("#viewer").addEventListener("click", ({ target, offsetX, offsetY }) => {
  const isOnImage = target instanceof HTMLCanvasElement;
  openZoom(isOnImage ? [offsetX / target.clientWidth, offsetY / target.clientHeight] : null);
});
