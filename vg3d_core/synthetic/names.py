"""What people call things: other names, descriptions by use, and things that no scanned room has."""

from vg3d_core.synthetic.wording import options


def _table(text: str) -> dict[str, list[str]]:
    rows = (row.partition(":") for row in text.split(";"))
    return {key.strip(): options(values) for key, _, values in rows}


SYNONYMS = _table(
    """
    couch: sofa, settee, loveseat;
    trash can: bin, garbage can, trash bin, wastebasket, rubbish bin, dustbin, trash, garbage, waste bin, trashcan;
    recycling bin: recycle bin, recycling; tv: television, telly, tv set, flat screen; refrigerator: fridge, icebox;
    mini fridge: fridge, small refrigerator; picture: painting, photo, poster, artwork, photograph, portrait, print;
    monitor: screen, computer monitor, display, computer screen;
    nightstand: bedside table, night stand, night table, bedstand; pillow: cushion; cushion: pillow;
    cabinet: cupboard, storage unit; kitchen cabinet: cupboard, kitchen cupboard;
    file cabinet: filing cabinet, drawers; bookshelf: bookcase, book shelf, shelves; shelf: rack, shelving, shelves;
    telephone: phone, landline; phone: mobile, cellphone, smartphone, cell phone;
    mug: cup, coffee mug, coffee cup, teacup; cup: mug, glass, tumbler, beaker;
    laptop: computer, notebook computer, pc, macbook; computer tower: pc, desktop, computer; chair: seat;
    office chair: desk chair, swivel chair, rolling chair; armchair: arm chair, easy chair, lounge chair, recliner;
    sofa chair: armchair; stool: barstool, seat; ottoman: footstool, footrest, pouf; end table: side table;
    desk: table, workstation, writing table; counter: countertop, worktop; kitchen counter: countertop, worktop;
    backpack: bag, rucksack, knapsack, bookbag; bag: sack, tote, handbag; curtain: drape, curtains, drapes;
    blinds: shades; plant: potted plant, houseplant, flower, pot plant; dresser: chest of drawers, bureau, drawers;
    wardrobe: closet, armoire; closet: wardrobe; bathtub: tub, bath; toilet: loo, wc, lavatory, commode;
    sink: basin, washbasin; toilet paper: toilet roll, loo roll; towel: cloth, hand towel;
    suitcase: luggage, baggage, case; box: carton, package, parcel, crate; can: tin; bottle: flask; bowl: dish;
    plate: dish, saucer; book: novel, paperback, textbook; lamp: light, lantern; light: lamp;
    door: doorway, entrance, exit; whiteboard: dry erase board, white board, board; blackboard: chalkboard;
    stove: cooker, range, hob; microwave: microwave oven; washing machine: washer; coffee maker: coffee machine;
    radiator: heater; rug: carpet, mat; mat: rug, carpet; blanket: throw, duvet, quilt, cover; bed: mattress, cot;
    laundry hamper: laundry basket; printer: copier; copier: photocopier, copy machine; stairs: steps, staircase;
    clothes: clothing, laundry; jacket: coat; shoes: sneakers, trainers, footwear; bicycle: bike;
    person: man, woman, guy, human; kettle: teapot; vase: flower vase, urn;
    remote control: remote, clicker, controller; flashlight: torch; wrench: spanner; glasses: spectacles, eyeglasses;
    pan: skillet, frying pan; pot: saucepan; pitcher: jug; cookie: biscuit; chips: crisps;
    soda can: pop, coke, soft drink; medicine: pills, aspirin; cube: block; cap: hat; eraser: rubber;
    napkin: serviette, tissue; wallet: purse; headphones: headset, earphones; cable: cord, wire;
    pen: ballpoint, biro; power drill: drill; scissors: shears; bucket: pail; clock: timepiece; apple: fruit;
    banana: fruit; hammer: tool, mallet; screwdriver: tool; teddy bear: toy, stuffed animal; speaker: loudspeaker
    """
)

USES = _table(
    """
    sit on: chair, couch, stool, armchair, bench, ottoman; rest my legs on: ottoman, stool; sleep on: bed;
    lie down on: bed, couch; take a nap on: bed, couch; rest my head on: pillow, cushion;
    keep warm with: blanket, jacket; drink from: mug, cup, bottle, glass, can; drink coffee from: mug, cup;
    pour tea into: mug, cup; boil water in: kettle, pot; eat soup from: bowl; eat off: plate, bowl;
    stir my tea with: spoon; cut with: knife, scissors; cut paper with: scissors; slice bread with: knife;
    fry an egg in: pan; cook on: stove; bake in: oven; heat up food in: microwave, oven;
    keep food cold in: refrigerator, fridge; make coffee with: coffee maker; toast bread in: toaster;
    eat: apple, banana, fruit, sandwich, bread, pizza, cookie, pear, cheese; read: book, books, magazine;
    write with: pen, pencil, marker; write on: whiteboard, paper, notebook, blackboard; work at: desk, table;
    have dinner at: table; type on: keyboard, laptop; check my email on: laptop, tablet, phone; click with: mouse;
    watch the news on: tv; watch a film on: tv, laptop, monitor; change channels with: remote control;
    call someone with: telephone, phone; listen to music with: headphones, speaker; take photos with: camera, phone;
    print with: printer, copier; tell the time with: clock, watch; see myself in: mirror;
    look outside through: window; leave the room through: door; light the room with: lamp, light;
    see in the dark with: flashlight, lamp, candle; block the sun with: curtain, blinds;
    heat the room with: radiator; cool off with: fan; throw rubbish in: trash can, bin;
    put garbage in: trash can, bin; wash my hands in: sink; bathe in: bathtub; dry my hands with: towel;
    wipe up a spill with: towel, sponge, napkin; wash clothes in: washing machine;
    put dirty laundry in: laundry hamper, basket; hang clothes in: wardrobe, closet;
    store books on: bookshelf, shelf; keep documents in: file cabinet, folder;
    carry my things in: backpack, bag, suitcase; pack for a trip: suitcase; put flowers in: vase; water: plant;
    throw and catch: ball; play with: toy, ball, teddy bear, doll; play music on: guitar, piano;
    wear on my feet: shoes, sock; stay dry in the rain with: umbrella; unlock the door with: keys; pay with: wallet;
    charge my phone with: charger, cable; drive a nail with: hammer; tighten a screw with: screwdriver;
    loosen a bolt with: wrench; make holes with: power drill; stick things together with: glue, tape;
    brush my teeth with: toothbrush; wash my hair with: shampoo; serve drinks on: tray; climb: ladder, stairs;
    put out a fire with: fire extinguisher; ride: bicycle
    """
)

PLACES = options(
    "kitchen, bedroom, bathroom, living room, dining room, office, hallway, garage, lounge, studio, lab, corridor, "
    "workshop, pantry"
)
CONTAINERS = options("drawer, cupboard, basket, bin, tote, crate, dishwasher, locker, toolbox, dining table, workbench")

OTHER_THINGS = options(
    "apple, banana, orange, lemon, pear, tomato, potato, sandwich, cereal box, milk carton, cracker box, soup can, "
    "soda can, mustard bottle, ketchup, jar, spoon, fork, knife, spatula, pan, pot, sponge, napkin, glass, "
    "wine glass, pitcher, teapot, power drill, hammer, screwdriver, wrench, pliers, scissors, clamp, tape, glue, "
    "screw, bolt, gear, battery, cable, charger, remote control, phone, tablet, camera, headphones, wallet, keys, "
    "glasses, watch, pen, pencil, marker, eraser, stapler, notebook, folder, envelope, magazine, cube, block, "
    "cylinder, toy, teddy bear, doll, dice, toothbrush, toothpaste, shampoo, soap, comb, medicine, candle, "
    "flashlight, brush, glove, sock, cap, umbrella, basket, bin, tote, crate, pallet, bracket, gripper, sensor, "
    "motor, valve, flask, beaker, test tube, dog, cat, car, elephant, giraffe, tree, horse, rocket, boat, pizza, "
    "cookie, chips, egg, bread, cheese, juice box, water bottle, mustard, milk, sugar, coffee, wine, detergent, "
    "bottle of water, pack of tissues, roll of tape, can of beans, bunch of keys, cutting board, newspaper, radio, "
    "router, coat, trousers, shirt, scarf, flowers, calculator, ruler, lighter, thermos, lunch box, spray bottle, "
    "tape measure, glue gun, circuit board, tennis ball, hair dryer, alarm clock, cookie jar, salt shaker, jig"
)


def plural(name: str) -> str:
    if name.endswith(("ss", "x", "ch", "sh", "to")):
        return f"{name}es"
    if name.endswith(("lf", "fe")):
        return f"{name.removesuffix('e')[:-1]}ves"
    if name.endswith("y") and name[-2:-1] not in "aeiou":
        return f"{name[:-1]}ies"
    return name if name.endswith("s") else f"{name}s"
