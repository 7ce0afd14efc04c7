"""Pascal VOC's format: per image, an XML file of boxes. Pixels count from 1, and both ends are inside the box."""

from collections.abc import Iterator
from pathlib import PurePosixPath

from lxml import etree
from lxml.builder import E

from annotation.datasets.shapes import Dataset, LabeledImage, Shape, box_around, number, stated_size
from annotation.datasets.source import Source

IMAGE_FOLDER = "JPEGImages"
_EDGES = ("xmin", "ymin", "xmax", "ymax")


def read(source: Source, dataset: Dataset) -> None:
    parser = etree.XMLParser(resolve_entities=False, no_network=True)
    for file in source.names(".xml"):
        with dataset.reading(file):
            try:
                root = etree.fromstring(source.read(file).lstrip(), parser)
            except etree.XMLSyntaxError as error:
                dataset.problems.append(f"{file}, line {error.lineno}: This is not valid XML.")
                continue
            # Tools leave the old name inside when files are renamed, so the file's own name comes first.
            path = source.image_for(file, "" if source.has_image(file) else (root.findtext("filename") or "").strip())
            image = LabeledImage(path, size := stated_size(root.findtext("size/width"), root.findtext("size/height")))
            for entry in root.findall("object"):
                with dataset.reading(f"{file}, line {entry.sourceline}", image):
                    left, top, right, bottom = (number(entry.findtext(f"bndbox/{edge}")) for edge in _EDGES)
                    corners = [min(left, right) - 1, min(top, bottom) - 1, max(left, right), max(top, bottom)]
                    image.shapes.append(box_around((entry.findtext("name") or "").strip(), corners, size))
            dataset.images.append(image)


def write(images: list[LabeledImage]) -> Iterator[tuple[str, str]]:
    yield "ImageSets/Main/trainval.txt", "".join(f"{PurePosixPath(image.path).stem}\n" for image in images)
    for image in images:
        width, height = image.size or (1, 1)
        root = E.annotation(
            E.folder(IMAGE_FOLDER),
            E.filename(image.path),
            E.size(E.width(str(width)), E.height(str(height)), E.depth("3")),
            *(_entry(shape, width, height) for shape in image.shapes),
        )
        yield f"Annotations/{PurePosixPath(image.path).stem}.xml", etree.tostring(root, encoding=str, pretty_print=True)


def _entry(shape: Shape, width: float, height: float) -> etree._Element:
    box = shape.box
    left, top = int(min(round(box.x0 * width) + 1, width)), int(min(round(box.y0 * height) + 1, height))
    edges = left, top, max(left, round(box.x1 * width)), max(top, round(box.y1 * height))
    corners = (E(edge, str(value)) for edge, value in zip(_EDGES, edges, strict=True))
    return E.object(E.name(shape.name), E.pose("Unspecified"), E.truncated("0"), E.difficult("0"), E.bndbox(*corners))
