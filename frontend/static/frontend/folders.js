// Works out which animal each photo shows from the folders it was dropped in.

const CLUTTER = /(^|\/)(\.|(thumbs\.db|desktop\.ini|__macosx|@eadir)(\/|$))/i;

export const isClutter = (path) => CLUTTER.test(path);

const foldersOf = (path) => path.split("/").slice(0, -1);

/** The single folder that holds everything, if it has subfolders. It may be the herd's or one animal's. */
export function outerFolder(paths) {
  const folders = paths.map(foldersOf);
  const outer = folders[0]?.[0];
  return folders.every((each) => each[0] === outer) && folders.some((each) => each.length > 1) ? outer : undefined;
}

/** The name of the animal's folder, or undefined for a photo outside any. */
export const tagOf = (path, isInsideOuterFolder) => foldersOf(path)[isInsideOuterFolder ? 1 : 0];
