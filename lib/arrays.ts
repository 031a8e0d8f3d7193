/** The item at an index that the caller knows to be in range. */
export function at<T>(items: ArrayLike<T>, index: number): T {
  const item = items[index];
  if (item === undefined) {
    throw new RangeError(`No item ${index} among ${items.length}.`);
  }
  return item;
}

export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

export function range(length: number): number[] {
  return Array.from({ length }, (_, index) => index);
}

/** Of the start that two arrays, or two strings, have in common. */
export function sharedLength<T>(a: ArrayLike<T>, b: ArrayLike<T>): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
