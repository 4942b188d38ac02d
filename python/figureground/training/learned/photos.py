"""More photos for the cue network, from a folder that the object network could learn from."""

import numpy as np

from figureground.io.images import read_image
from figureground.segmentation.resolution import working_shape
from figureground.training.datasets import Example
from figureground.training.objects.catalogue import Catalogue
from figureground.training.objects.corpus import Photo


def example(photo: Photo) -> Example:
    """At the size that `segment` works at, with whichever masks it has."""
    picture = read_image(photo.path)
    shape = working_shape(picture)
    instances = Catalogue.of(photo, shape).instances()
    return Example(
        photo.path.stem,
        picture.resized(shape).shown().rgb8(),
        mask=photo.main_mask(shape),
        instances=instances if np.any(instances) else None,
    )
