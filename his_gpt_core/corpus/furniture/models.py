"""Which meshes of Sweet Home 3D's libraries stand for each kind of furniture. Model-labelled from their icons."""

# Library and file name, apart by a slash.
MODELS = {
    "television": "scopia/tv cc0/led_tv scopia/wall-flat-tv",
    "monitor": "kator/apple-imac-1998 scopia/apple_pc scopia/tv cc0/led_tv",
    "chair": (
        "cc0/armchair scopia/modern_armchair cc0/oakChair cc0/plasticChair cc0/sillaBlanca cc0/chair "
        "cc0/antiqueChair cc0/chair2 cc0/osakaChair cc0/designChair cc0/thonet ccby/cafe_set_mota_chair "
        "ccby/cafe_set_tonon_chair ccby/ella_chair_f ccby/foldingChair ccby/plaidChair ccby/kitchenChair "
        "ccby/chair3 ccby/chair4 kator/cafe-chair kator/dining-chair scopia/silla_teca scopia/chair3 scopia/chair4 "
        "scopia/chair scopia/tubular_chair scopia/plastic_chair scopia/white_kitchen_chair cc0/chairWithCushion "
        "ccby/chairWithCushion"
    ),
    "armchair": (
        "cc0/armchair2 cc0/modernArmchair cc0/winchesterArmchair ccby/armchair1 ccby/fotel ccby/armChair2 "
        "kator/mid-century-chair scopia/armchair3 scopia/armchair scopia/armchair1 scopia/armchair2 "
        "scopia/rattanArmchair ccby/leaf_chair scopia/ext_chair"
    ),
    "office chair": (
        "kator/office-chair scopia/office_chair scopia/kids_desk_chair scopia/modern_armchair scopia/armchair1"
    ),
    "stool": (
        "cc0/pianoBench cc0/foldingChair scopia/bar_chair cc0/silla2 cc0/stool cc0/stool2 ccby/green_stool "
        "kator/bar-stool scopia/kitchen_stool"
    ),
    "bench": "scopia/littlebank cc0/bench kator/painted-bench kator/bench",
    "wheelchair": "ccby/wheelchair",
    "bean bag": "scopia/puff",
    "sofa": (
        "scopia/convertible-sofa-BZ-closed cc0/couch ccby/couch3 kator/futon-couch scopia/beige_sofa_2seats "
        "scopia/beige_sofa cc0/sofa2 cc0/winchesterSofa ccby/sofa2 ccby/sofa3 kator/mid-century-bench-sofa "
        "kator/mid-century-sofa scopia/clear_sofa scopia/simple_sofa scopia/burlap_sofa scopia/leather_sofa "
        "scopia/sofa_white_beige scopia/rattanSofa"
    ),
    "corner sofa": "cc0/couch2 cc0/L_shaped_sofa cc0/sofa ccby/cornerSofa",
    "bed": (
        "cc0/bed1 cc0/bed2 cc0/bedWithTexture cc0/bed3 ccby/juniorBed ccby/lettoCloud scopia/bed1 scopia/iron_bed "
        "scopia/children_bed scopia/hospital-bed scopia/captains-bed"
    ),
    "bunk bed": "ccby/bunkBed",
    "crib": "cc0/babyRockingBed scopia/crib",
    "dining table": (
        "cc0/oakTable cc0/table ccby/table kator/folding-table kator/glass-dining-table scopia/black_table "
        "scopia/table4 scopia/wooden_table_office scopia/metal_glass_table scopia/wooden_office_alder_table "
        "scopia/wooden_office_pear_table_rect scopia/white_kitchen_table scopia/table-with-leaning-feet "
        "scopia/round-table cc0/tableWithTablecloth"
    ),
    "coffee table": (
        "ccby/coffeeTable scopia/ext_table scopia/saloon_table scopia/coffee_table scopia/living_room_table "
        "scopia/table_wood_and_iron scopia/coffee-table2 scopia/rattanTable cc0/oakTable scopia/round-table"
    ),
    "side table": (
        "ccby/cafe_set_mota_table ccby/cafe_set_tonon_table kator/cafe-table scopia/bar_table scopia/children_table "
        "scopia/round-table scopia/coffee_table"
    ),
    "desk": (
        "cc0/desk cc0/lbDesk ccby/biurko3 ccby/simpleDesk ccby/officeTable scopia/kids_wooden_desk "
        "cc0/technicalTable1 scopia/kids_desk_table scopia/wooden_office_pear_table scopia/wooden_office_teak_table "
        "scopia/table-on-trestles scopia/desk_table"
    ),
    "cabinet": (
        "scopia/office_furniture1 scopia/box_room scopia/office_box kator/filing-cabinet cc0/cupboard "
        "ccby/kitchenIsland ccby/kitchenLowerCabinet ccby/kitchenSmallLowerCabinet ccby/kitchenDrawersCabinet "
        "cc0/bookcase"
    ),
    "wardrobe": "cc0/wardrobeWithSlidingDoors ccby/wardrobe ccby/wardrobe2 scopia/wardrobe1",
    "dresser": "ccby/chest ccby/dresserWithDrawers scopia/changing-table",
    "nightstand": "cc0/bedsideTable2 ccby/bedsideTable kator/filing-cabinet",
    "tv stand": "ccby/tvStand",
    "kitchen counter": (
        "cc0/drawersCabinet cc0/lowerCabinet ccby/kitchenDrawersCabinet ccby/kitchenLowerCabinet "
        "ccby/kitchenSmallLowerCabinet"
    ),
    "wall cabinet": (
        "cc0/glassDoorCabinet cc0/smallUpperCabinet cc0/upperCabinet ccby/kitchenSmallUpperCabinet "
        "ccby/kitchenUpperCabinet ccby/kitchenGlassDoorCabinet"
    ),
    "bookcase": "ccby/bookcase kator/full-bookcase scopia/dining_room cc0/verticalShelves scopia/kids_shelves",
    "shelf": "cc0/shelves kator/utility-shelving scopia/kids_shelves",
    "refrigerator": "cc0/largeFridge kator/fridge cc0/refrigerator",
    "stove": "ccby/largeStove kator/propane-stove",
    "microwave": "ccby/microwave scopia/small-oven",
    "range hood": "cc0/rangeHood ccby/hood scopia/kitchenHood",
    "coffee maker": "cc0/coffeeBrewer scopia/coffee_machine kator/coffee-maker",
    "sink": "cc0/modernVanity cc0/washbasin ccby/washbasin_jay_hardy cc0/sinkCabinet ccby/kitchenSink",
    "wall sink": "scopia/small_lavatory scopia/bathroom3 scopia/bathroom4",
    "toilet": "cc0/toiletsUnit ccby/toilets_unit_jay_hardy ccby/modernToilet",
    "bathtub": "ccby/bath_jay_hardy scopia/islandBath",
    "shower": "cc0/showerStall",
    "washing machine": "ccby/washing_machine scopia/clothes_washing_machine scopia/dryer_machine",
    "curtain": "scopia/curtain",
    "plant": (
        "scopia/ficus cc0/decorativePlant cc0/plant ccby/mediumIndoorPlant ccby/decorativePlant scopia/maceta "
        "ccby/spatifilum ccby/yuccaPlant"
    ),
    "small plant": (
        "ccby/luckyBamboo cc0/cactus scopia/calla_lily_with_roses ccby/white_lily cc0/orchids cc0/littlePlant "
        "cc0/augalas ccby/spider_plant ccby/decorativePlant scopia/maceta ccby/tulip ccby/tulips"
    ),
    "trash can": "kator/recycling-bin kator/bullet-trash-can cc0/dustbin kator/residential-trashcan",
    "piano": "ccby/piano",
    "grand piano": "cc0/pianoAQueue",
    "fireplace": "scopia/fireplace1",
    "radiator": "cc0/radiator1 cc0/radiator cc0/radiator3 ccby/modernRadiator",
    "floor lamp": "scopia/living_lamp",
    "table lamp": (
        "cc0/desklamp ccby/lamp kator/pedestal-vase-lamp scopia/desk_lamp1 scopia/desk_lamp2 scopia/little_lamp1 "
        "scopia/little_lamp2 scopia/little_lamp3 scopia/table_lamp scopia/livingroom_lamp1"
    ),
    "pendant lamp": (
        "cc0/lamp2 scopia/saloon_lamp scopia/chandelier-lamp ccby/hangingLight kator/hanging-restaurant-light"
    ),
    "wall lamp": "kator/wall-lamp-artwork cc0/wallLight kator/wall-spotlight",
    "exercise bench": "ccby/abdominalBench",
    "treadmill": "ccby/treadmill",
    "exercise bike": "scopia/indoor-bike",
    "box": "cc0/box scopia/cardboard-box scopia/open-cardboard-box",
    "bag": "ccby/backpack cc0/briefcase cc0/handbag",
    "suitcase": "ccby/suitcase",
    "laundry basket": "scopia/clothes-basket scopia/shopping-basket",
    "vase": "scopia/vase1 scopia/vase2 scopia/vase3 scopia/jar",
    "laptop": "kator/apple-ibook-2001 ccby/laptop",
    "printer": "scopia/inkjet_and_scanner_printer",
    "speaker": "cc0/speaker2 cc0/speaker3",
    "fan": "cc0/tableFan cc0/riggedFan",
    "air conditioner": "scopia/internal-unity-air-conditioning",
    "clothes rack": "scopia/clothes-horse scopia/clothes-rack",
    "guitar": "cc0/electricGuitar",
    "toy": "cc0/caballito cc0/teddyBear ccby/toyTrain",
    "cup": "cc0/caffe_final ccby/coffee_cup kator/coffee-mug scopia/cup",
    "shoes": "cc0/slippers scopia/sneakers",
    "bottle": "ccby/beer_bottle kator/red-wine-bottle-01 scopia/wine_bottle",
    "clock": "ccby/clock",
    "phone": "ccby/wirelessOfficePhone3 scopia/phone",
    "kettle": "ccby/espressokettle scopia/teapot",
    "bowl": "kator/bowl scopia/bowl scopia/bowlWithFruits",
    "toaster": "scopia/toaster",
}
