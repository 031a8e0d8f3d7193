/** Episodes of several turns. */

export const environmentOptions = {};
