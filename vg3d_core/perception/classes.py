"""The names that the segmenter can give."""

# fmt: off
CLASSES = (
    "object", "wall", "floor", "ceiling", "door", "doorframe", "window", "windowsill", "curtain", "shower curtain",
    "blinds", "column", "stairs", "rail", "ledge", "pipe", "fireplace", "radiator", "light", "light switch",
    "chair", "office chair", "armchair", "couch", "stool", "ottoman", "bench", "bed", "pillow", "blanket",
    "table", "coffee table", "end table", "desk", "nightstand", "counter", "kitchen counter", "tv stand",
    "cabinet", "kitchen cabinet", "file cabinet", "dresser", "wardrobe", "closet", "shelf", "bookshelf", "cart",
    "picture", "mirror", "whiteboard", "board", "sign", "clock", "tv", "monitor", "lamp", "plant", "fan", "mat",
    "refrigerator", "mini fridge", "microwave", "stove", "oven", "range hood", "dishwasher", "washing machine",
    "coffee maker", "toaster", "water cooler", "dish rack", "sink", "toilet", "bathtub", "shower", "bathroom stall",
    "bathroom vanity", "towel", "toilet paper", "paper towel dispenser", "paper towel roll", "soap dispenser",
    "trash can", "recycling bin", "storage bin", "laundry hamper", "basket", "bucket", "container", "box",
    "tissue box", "backpack", "bag", "suitcase", "clothes", "shoes", "person", "bicycle", "guitar", "piano", "ladder",
    "fire extinguisher", "printer", "copier", "computer tower", "speaker", "laptop", "keyboard", "mouse", "telephone",
    "book", "paper", "bottle", "can", "cup", "mug", "bowl", "plate", "tray", "kettle", "vase", "ball", "fruit", "tool",
)

STRUCTURE = ("wall", "floor", "ceiling")
# What other things stand on or in.
SUPPORTS = (
    "table", "coffee table", "end table", "desk", "nightstand", "counter", "kitchen counter", "shelf", "bookshelf",
    "storage bin",
)

_OTHER_NAMES = {
    "sofa chair": "armchair", "seat": "chair", "sofa": "couch", "bookshelves": "bookshelf", "clothing": "clothes",
    "jacket": "clothes", "coat": "clothes", "trash bin": "trash can", "bin": "storage bin", "shoe": "shoes",
    "blackboard": "board", "wardrobe closet": "wardrobe", "wardrobe cabinet": "wardrobe", "purse": "bag",
    "bar": "rail", "staircase": "stairs", "pillar": "column", "poster": "picture", "painting": "picture",
    "laundry basket": "laundry hamper", "storage container": "storage bin", "keyboard piano": "piano",
    "clothes dryer": "washing machine", "toaster oven": "microwave", "boxes": "box", "cushion": "pillow",
    "carton": "box", "rug": "mat", "mattress": "bed", "drill": "tool", "banana": "fruit", "apple": "fruit",
}
# fmt: on


def class_of(label: str) -> str:
    """The class of a dataset's label, by its longest known ending: "closet doors" is a door."""
    words = label.lower().split()
    for start in range(len(words)):
        ending = " ".join(words[start:])
        for name in (ending, ending.removesuffix("s")):
            if name in CLASSES or name in _OTHER_NAMES:
                return _OTHER_NAMES.get(name, name)
    return "object"
