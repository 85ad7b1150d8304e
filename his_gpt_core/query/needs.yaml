# What people want, and which things serve it. Model-written.
#   goal     completes "To ..."
#   role     for a robot: `fetch` and hand over, a `chore` to do in the person's place, or `guide` them there
#   with     kinds that serve, the best first, each with its steps; {it} is the object
#   first    a kind to visit on the way, if the room has one
#   unless   verbs that make it a twin need, which sentence encoders confuse with this one
#   is, to, says   examples that complete "I am ...", "I want to ...", or stand alone
#   about    what such a request may be about
drink:
  goal: get something to drink
  role: fetch
  with:
    refrigerator: open {it}; take out a cold drink; close {it}
    sink: turn on the tap; fill a glass with water; turn off the tap
    bottle, glass: pick up {it}
  is: thirsty; parched; dehydrated; dying of thirst; dying for a soda; in the mood for a beer; after something chilled; in need of refreshment
  to: get a drink; have something to drink; grab a cold beer; get some juice; have a glass of milk; get a chilled soda; have some lemonade; get ice cubes; rehydrate; have an iced drink; pour some white wine; get a can of cola
  says: my throat is dry; I could use a cold one; something refreshing would be nice; a cold beverage please; my mouth is so dry; fetch me a drink
  about: soda; cola; beer; lemonade; orange juice; iced tea; smoothie; a cold beverage; thirst; sparkling water; cider; a chilled bottle; something cold to sip
eat:
  goal: get something to eat
  role: fetch
  with:
    refrigerator: open {it}; take out something to eat; close {it}
    kitchen cabinet: open {it}; look for a snack; close {it}
  is: hungry; starving; peckish; famished; craving a snack; ready for lunch
  to: get a snack; eat something; grab a bite; find some food; get a yoghurt; have the leftovers; make a sandwich; get some cheese; have ice cream; get eggs and butter; see what there is to eat; get some fruit
  says: my stomach is rumbling; I haven't eaten all day; I skipped breakfast; is there any food; I have the munchies
  about: a snack; hunger; yoghurt; cold cuts; salad; something to nibble; a midnight snack; appetite; last night's pizza; ham and cheese; dessert; provisions
chill:
  goal: keep it cold
  unless: {drink: fetch; grab; bring me}
  role: chore
  with:
    refrigerator: open {it}; put the food inside; close {it}
  is: back with the groceries; holding frozen peas; carrying milk that has to stay cold
  to: keep the milk cold; put the groceries away; store the leftovers; chill the wine; freeze the meat; keep the food fresh; cool these drinks; stop the butter melting; put the yoghurt somewhere cold; refrigerate the fish
  says: the ice cream is melting; this food will spoil if it stays out; the milk will go off; these vegetables need to stay cool; the cheese is getting warm
  about: perishables; dairy; frozen food; cold storage; raw chicken; groceries; ice; chilling champagne; food going bad; keeping insulin cold; preserving leftovers; ice lollies
cook:
  goal: cook
  role: chore
  with:
    stove: put a pan on {it}; turn on the heat; turn off the heat when it is done
    microwave, oven: open {it}; put the food inside; close {it}; turn on {it}
  is: about to make dinner; in the mood for cooking; making pasta tonight
  to: cook dinner; fry an egg; boil some pasta; make a hot meal; prepare supper; cook some rice; make pancakes; simmer a sauce; boil potatoes; bake a cake; roast a chicken; sear a steak; make an omelette
  says: it's time to start dinner; this meat is still raw; I have a pan of onions to fry
  about: cooking; frying; a stir-fry; spaghetti; a stew; a curry; scrambled eggs; a saucepan; a frying pan; boiling water; a recipe; baking; grilling; a risotto; making soup
reheat:
  goal: warm it up
  role: chore
  with:
    microwave, oven: open {it}; put the food inside; close {it}; turn on {it}
    stove: put a pan on {it}; turn on the heat; turn off the heat when it is warm
  to: heat up some soup; warm up my lunch; reheat the leftovers; defrost the bread; make popcorn; warm some milk; heat a pizza
  says: my dinner has gone cold; this soup is lukewarm; the food needs heating
  about: reheating; a ready meal; cold leftovers; thawing; warming a plate; a frozen dinner; cold soup
coffee:
  goal: make a hot drink
  role: fetch
  with:
    coffee maker: put a cup under {it}; turn on {it}; take the cup when it is full
    kettle: fill {it}; turn on {it}; pour a cup
    stove: put a pot of water on {it}; turn on the heat; pour a cup when it boils
  is: in need of caffeine; craving an espresso; dying for a cuppa
  to: make coffee; brew an espresso; have a cup of tea; get a cappuccino; boil water for tea; have a hot drink; get a latte; have my morning brew; make cocoa
  says: I need a caffeine fix; a hot cup of something would be lovely; I can't wake up without my coffee
  about: coffee; espresso; caffeine; tea; a mocha; a cup of joe; an americano; a hot brew; a flat white; a pick-me-up; decaf; coffee beans; herbal tea
meal:
  goal: sit down to a meal
  role: guide
  with:
    dining table, table, counter: put the plate on {it}; sit down to eat
  is: ready to sit down for dinner; holding a full plate
  to: eat my dinner; have a meal with the family; serve lunch; lay out the plates; sit down to breakfast; set places for the guests; play a board game; do a jigsaw
  says: dinner is served; the guests are ready to eat
  about: mealtime; place settings; a dinner party; serving food; brunch; placemats; a card game
wash hands:
  goal: wash up
  role: guide
  with:
    sink: turn on the tap; wash with soap; turn off the tap
  is: covered in grease; sticky from the jam
  to: wash my hands; rinse my fingers; brush my teeth; splash water on my face; freshen up; rinse this fruit; get running water; scrub the paint off my hands; shave; rinse out a cloth; fill a bucket
  says: my hands are dirty; my fingers are all sticky; I have mud on my hands; I got soap in my eye; my hands are filthy; I burnt my finger and need cold water
  about: dirty hands; soap and water; hand hygiene; greasy fingers; rinsing; toothpaste; washing my face; ink on my fingers; germs; tap water; rinsing vegetables
dishes:
  goal: do the dishes
  role: chore
  with:
    dishwasher: open {it}; put the dishes inside; close {it}; turn on {it}
    sink: put the dishes in {it}; wash them with soap; put them out to dry
  is: on washing-up duty; stuck with dirty plates
  to: do the dishes; wash the plates; do the washing up; clean the pots and pans; rinse my mug; get the cutlery clean
  says: the dishes are piling up; these plates are dirty; there are no clean cups left
  about: dirty plates; greasy pans; washing-up; used cutlery; dish soap; dirty mugs
bathe:
  goal: have a wash
  role: guide
  with:
    bathtub: turn on the water; get in once it is warm
    shower: turn on the water; step in once it is warm
  is: sweaty; filthy after the run; smelly; in need of a soak
  to: take a bath; have a shower; have a long hot soak; wash my hair; get clean all over; have a bubble bath; bathe the baby; soak in warm water
  says: I stink; I am covered in mud from head to toe; a hot soak would be heaven
  about: a bath; a soak; shampoo; bath salts; body odour; bathing; showering; bubbles and a rubber duck; washing all over; a full-body wash; bath time
toilet:
  goal: use the toilet
  role: guide
  with:
    toilet: use {it}; flush it
  is: bursting; desperate for a wee; about to be sick
  to: pee; go to the bathroom; use the restroom; relieve myself; take a leak; spend a penny; empty my bladder; poo; visit the gents
  says: nature calls; my bladder is full; I can't hold it much longer; I really have to go
  about: the restroom; the facilities; the little boys' room; a pee; a bathroom break; the call of nature; a number two; an upset bowel; the john; a full bladder; urinating
laundry:
  goal: do the laundry
  role: chore
  with:
    washing machine: open {it}; put the clothes inside; close {it}; turn on {it}
  is: out of clean socks; carrying a pile of dirty clothes
  to: do the laundry; wash my clothes; get these shirts clean; run a load of whites; wash the sheets; launder the towels
  says: my clothes are dirty; I spilled sauce on my shirt; the laundry is piling up; these jeans are muddy
  about: dirty laundry; stained clothes; detergent; smelly socks; sweaty gym kit; soiled bedding; a spin cycle; grass stains; a load of washing; a full hamper
rest:
  goal: rest
  unless: {sleep: lie down; lay down}
  role: guide
  with:
    sofa, seat, bed: sit down on {it}
  is: tired of standing; worn out from walking; out of breath; dizzy; a bit faint; weary; unsteady; in need of a break; tired
  to: sit down; take a seat; rest my legs; take a break; take the weight off; catch my breath; get off my feet; rest
  says: my feet hurt; my legs are aching; I have been standing all day; my knees are sore; my feet are killing me; my back aches from standing; our guest needs somewhere to sit
  about: a seat; sore feet; tired legs; a breather; a sit-down; wobbly knees; feeling light-headed; a short rest; being on my feet too long
lounge:
  goal: relax
  unless: {sleep: lie down; lay down}
  role: guide
  with:
    sofa: sit down on {it}; lean back
    armchair, bed, seat: sit down on {it}
  is: feeling lazy; in the mood to laze about
  to: put my feet up; relax for a bit; get comfortable; lounge around; sit somewhere soft; unwind; curl up somewhere cosy; sink into some cushions; kick back; sprawl out; sit side by side with a friend
  says: I could do with something soft to flop onto; the three of us want to sit together
  about: lounging; relaxing; chilling out; comfort; snuggling; slouching; somewhere soft; vegging out; a comfy spot; cuddling
sleep:
  goal: lie down
  role: guide
  with:
    bed: lie down on {it}
    sofa: lie down on {it}
  is: sleepy; exhausted; drowsy; ready to turn in; falling asleep; yawning; shattered; feverish
  to: take a nap; go to sleep; lie down; get some shut-eye; have a snooze; call it a night; stretch out; hit the hay; doze for an hour; have a lie-down; crash for the night; get under the covers
  says: I can't keep my eyes open; it's way past bedtime; I barely slept last night; I keep nodding off
  about: sleep; a nap; bedtime; a siesta; forty winks; an early night; slumber; jet lag; heavy eyelids; dreaming; turning in; a good night's rest; fatigue
watch:
  goal: watch something
  role: chore
  with:
    television, screen, tablet: turn on {it}; choose something to watch
  is: in the mood for a film; bored; up for a movie night
  to: watch a movie; see the news; catch the game; watch my show; stream a series; see the football match; watch cartoons; play a video game; put a documentary on; see the weather forecast; binge some episodes; flip through the channels; be entertained
  says: my favourite programme is starting; the match kicks off soon; the evening news is on; there is a good film on tonight
  about: a film; a sitcom; Netflix; the headlines; a soap opera; the cup final; a broadcast; an episode; a quiz show; YouTube videos; a channel; live sport; the season finale
work:
  goal: get some work done
  role: guide
  with:
    desk, dining table, table: sit down at {it}; put the work out on it
  is: behind on paperwork; due to study
  to: do my homework; write a letter; get some work done; study for the exam; fill in a form; sign some papers; take notes; draw a sketch; set up my laptop; do my taxes; find a surface to write on
  says: I have a deadline; there is a report to finish; I have an essay due
  about: paperwork; homework; writing; studying; revision; admin; bills and invoices; a thesis; a work surface; a postcard to write; drawing
email:
  goal: get online
  role: guide
  with:
    computer, tablet: turn on {it}; log in
  to: check my email; browse the web; join a video call; look something up online; type a document; do some programming; order something online; edit a spreadsheet
  says: my online meeting starts soon; my inbox is overflowing
  about: email; the internet; a Zoom meeting; a website; online banking; coding; a video conference; a slide deck
read:
  goal: find something to read
  role: fetch
  with:
    bookcase, shelf: choose a book from {it}; take it out
    book: pick up {it}
  is: in the mood for a novel; looking for something to read
  to: read a book; pick a novel; find something to read; get a dictionary; look up a recipe in a cookbook; get a bedtime story; browse some paperbacks; borrow a good read
  says: I have nothing to read; I finished my book and want another
  about: a book; a novel; reading; poetry; fiction; a thriller; an encyclopedia; an atlas; literature; a paperback; a biography; a favourite author; a textbook
shelve:
  goal: put it away
  unless: {read: fetch; grab; choose; choosing}
  role: chore
  with:
    bookcase, shelf, storage: put it away in {it}
  to: put this book back; put these novels away; shelve the magazines; store these files; tidy away the toys; stow these things; put my stuff away; tidy up
  says: these books are lying around; the place is a mess; I am done with this book
  about: tidying; clutter; returning a book; filing; storing things; putting things back; organising my books
dress:
  goal: get to the clothes
  role: fetch
  with:
    wardrobe, dresser: open {it}; take out the clothes; close {it}
  is: still in pyjamas; underdressed
  to: get dressed; change my clothes; pick an outfit; get a clean shirt; find a sweater; put on a jacket; get fresh socks; change into something smart; choose a dress; find something to wear
  says: I have nothing on for the party; I need a different pair of trousers
  about: clothes; an outfit; a shirt; a dress; a suit and tie; trousers; a cardigan; getting changed; underwear; fresh pyjamas; dressing up; a clean T-shirt
hang:
  goal: put the clothes away
  unless: {dress: fetch; grab; choose; wear}
  role: chore
  with:
    wardrobe, dresser: open {it}; put the clothes inside; close {it}
    coat rack: put them on {it}
  to: hang up my coat; put away the clean clothes; store my jumpers; hang these shirts; put the folded laundry away; hang up my suit
  says: my jacket needs hanging up; these ironed shirts will crease
  about: hangers; hanging up coats; folded clothes; freshly ironed shirts; stowing winter clothes; somewhere for my jacket
shoes:
  goal: deal with the shoes
  role: guide
  with:
    shoe rack: use {it} for the shoes
  to: put my shoes away; get my trainers; take off my boots; find my slippers; put my sneakers on
  says: my boots are in the way
  about: shoes; boots; sandals; footwear; slippers
discard:
  goal: throw it away
  role: chore
  with:
    trash can: put the rubbish in {it}
  is: holding an empty wrapper; left with a banana peel; carrying some litter
  to: throw this away; get rid of some rubbish; toss this wrapper; dispose of a used tissue; chuck this out; discard an apple core; take out the garbage; ditch this empty can; recycle this paper; dump these scraps; throw out the packaging
  says: this is junk; I have a crumpled receipt I don't need; where does the waste go; this carton is empty; I have a dirty napkin in my hand
  about: rubbish; litter; waste; a wrapper; peelings; an eggshell; a used teabag; scrap paper; an empty packet; throwing away; junk mail; old chewing gum; leftovers gone mouldy; disposal
air:
  goal: let in some fresh air
  role: chore
  with:
    window: open {it}
    air conditioner, fan: turn on {it}
    door: open {it}
  is: short of air; suffocating in here
  to: get some fresh air; air the room; let a breeze in; ventilate the place; get rid of this smell; let the smoke out; breathe some outside air
  says: it's stuffy in here; the air is stale; it smells bad in here; the room needs airing; it's so muggy; I can hardly breathe in this room
  about: fresh air; ventilation; stuffiness; a breeze; paint fumes; a musty smell; smoke; oxygen; an airless room; cooking smells
look out:
  goal: look outside
  role: guide
  with:
    window: look out of {it}
  is: curious about the weather; wondering what that noise outside is
  to: look outside; see if it's raining; check the weather outside; enjoy the view; watch the sunset; see the street; see whether the taxi has come; get some daylight; watch the birds; see the sky; get some sun
  says: is it snowing out there; I heard something in the garden; I wonder who is parked outside
  about: the view; the weather outside; the street; the garden; rain or shine; the postman coming; the stars; natural light; a glimpse outdoors; the neighbours; the sunrise
shade:
  goal: shut out the light
  role: chore
  with:
    curtain: close {it}
    window: close the blinds at {it}
  is: dazzled by the sun
  to: block out the sun; get some privacy; darken the room; stop the glare; keep the neighbours from looking in
  says: the sun is in my eyes; there is too much sunlight; people can see in
  about: glare; privacy; blinding sunshine; nosy neighbours; shade
draught:
  goal: keep the outside out
  role: chore
  with:
    window, door: close {it}
  to: stop the draught; keep the rain out; shut out the traffic noise
  says: there is a draft; rain is blowing in; it's noisy outside
  about: a draught; wind coming in; street noise; a storm coming
cool:
  goal: cool down
  role: chore
  with:
    air conditioner, fan: turn on {it}
    window: open {it}
  is: too hot; boiling; overheating; sweltering; roasting
  to: cool down; lower the temperature; cool the room; cool off
  says: it's too warm in here; this heat is unbearable; it's like a sauna
  about: heat; a heatwave; sweating; cooling; a hot room
warm:
  goal: warm up
  role: chore
  with:
    fireplace: light {it}; stay near it
    radiator, air conditioner: turn up the heat on {it}
    blanket: pick up {it}
  is: cold; freezing; shivering; chilly; chilled to the bone
  to: warm up; get warm; heat the room; warm my hands; light a fire; burn some logs; thaw out; get toasty
  says: it's freezing in here; my toes are numb; brr; there is a chill in the room
  about: warmth; cold hands; goosebumps; chattering teeth; frost; heating; flames and logs; a winter chill; shivers; a cosy blaze; kindling
light:
  goal: get more light
  role: chore
  with:
    lamp: turn on {it}
    curtain: open {it}
  is: sitting in the dark; unable to see the page
  to: get more light; brighten the room; see better; light the place up; have some light to read by
  says: it's too dark in here; I can't see a thing; it's getting dim; the room is gloomy; night is falling and I can barely see
  about: darkness; more light; gloom; dusk; illumination; squinting in the dark; pitch black; poor lighting; brightness
dim:
  goal: make it darker
  role: chore
  with:
    lamp: turn off {it}
    curtain: close {it}
  to: dim the lights; make it darker; save electricity
  says: it's too bright in here; the light hurts my eyes
  about: lights out; too much brightness; mood lighting; wasting power
water:
  goal: look after the plants
  role: chore
  first: {sink: fill a jug with water}
  with:
    plant: water {it}; take off any dead leaves
  is: holding a watering can; in a gardening mood
  to: do some watering; do a bit of gardening; tend the greenery; prune some leaves; check if the soil is dry; add fertiliser; look after something green; repot a seedling; smell the blossoms; mist the foliage
  says: the leaves are drooping; something is wilting; the soil looks dry; the leaves are turning brown; nothing has been watered for a week
  about: watering; wilting leaves; dry soil; herbs; an orchid; a succulent; gardening; pruning; foliage; petals; compost; seedlings; something green and growing; a bonsai
mirror:
  goal: have a look
  role: guide
  with:
    mirror: look in {it}
  is: worried about my hair
  to: check how I look; see my reflection; fix my hair; put on make-up; straighten my tie; check my outfit; look at myself; put my contact lenses in
  says: do I have something in my teeth; is my lipstick smudged
  about: my reflection; my appearance; my hairstyle; make-up; how this outfit looks; combing my hair; grooming; mascara; whether it suits me
art:
  goal: look at some art
  role: guide
  with:
    picture, decoration: look at {it}
  to: admire some art; look at family photos; enjoy a work of art; see something beautiful on the wall
  about: art; a landscape in oils; a masterpiece; brushwork; a family portrait
leave:
  goal: go out
  role: guide
  with:
    door: open {it}; step through
  is: late for work; off to the shops; done here and heading out
  to: leave; go outside; get out of here; go for a walk; head out; let the visitor in; exit the room; walk the dog; take in a parcel; lock up; go home
  says: someone is knocking; the doorbell rang; my taxi is waiting; there is a delivery
  about: leaving; going out; a visitor; the doorbell; a knock; catching the bus; departure; stepping outside; an errand in town; a courier; evacuating
exercise:
  goal: work out
  role: guide
  with:
    gym equipment: warm up beside {it}; use it for a few minutes
  is: out of shape; feeling sporty; full of energy
  to: work out; get some exercise; lift weights; train my muscles; do some cardio; keep fit; do my physio; work on my core; burn some calories; pump iron; do strength training
  says: it's time for my workout; it's leg day
  about: a workout; fitness; reps and sets; biceps; squats; pilates; stretching; getting in shape; strength; sit-ups; breaking a sweat
play music:
  goal: play some music
  role: guide
  with:
    piano: sit down at {it}; play a piece
    instrument: pick up {it}; play a piece
  is: feeling musical; due for my music lesson
  to: practise my scales; play a sonata; play some Chopin; play a tune; tickle the ivories; make some music; rehearse for my recital; practise chords; play a melody on the keys; compose a song
  says: my recital is tomorrow; my music teacher said to practise
  about: playing music; Beethoven; Mozart; scales and arpeggios; a nocturne; sheet music; a duet; a concerto; music practice; performing a song; the black and white keys; jazz chords
listen:
  goal: listen to something
  role: chore
  with:
    speaker, television, computer: turn on {it}; choose something to listen to
  to: listen to music; hear a podcast; put some songs on; listen to an album; have background music
  says: it's too quiet in here
  about: a playlist; a podcast; tunes; an audiobook; the morning radio show
call:
  goal: make a call
  role: fetch
  with:
    telephone, tablet, computer: pick up {it}
  to: call my daughter; ring the doctor; make a call; talk to my friend abroad; dial a number
  about: a phone call; ringing someone; a text message; contacting the doctor; voicemail
time:
  goal: check the time
  role: guide
  with:
    clock: look at {it}
  to: know the time; check the time; set an alarm; see how late it is
  about: the time of day; the hour; running late
print:
  goal: print it
  role: fetch
  with:
    printer: turn on {it}; take the printed pages
  to: print a document; scan a page; make a photocopy; print my ticket
  about: printing; a hard copy; a printout; photocopies; flyers
set down:
  goal: set it down
  role: guide
  with:
    table, counter, nightstand, shelf: put it down on {it}
  is: carrying something heavy; holding a hot mug
  to: put my cup down; set this down; leave my keys somewhere; put down this tray; rest my glass somewhere; find a flat surface; drop off these parcels
  says: my hands are full; this box is heavy
  about: somewhere to put this; a flat surface; a coaster; a heavy load; full hands
dry:
  goal: dry off
  role: fetch
  with:
    towel: pick up {it}
  is: dripping wet; soaked
  to: dry my hands; dry off; dry my hair
  about: wet hair; wet hands; being drenched; drying off
clean:
  goal: clean up
  role: chore
  first: {sink: wet a cloth}
  with:
    table, counter: clear {it}; wipe it down
  to: wipe up the crumbs; do some dusting; clean up a spill; wipe the surfaces; do the cleaning
  says: there are crumbs everywhere; I spilled my juice; everything is dusty
  about: crumbs; a spill; dust; a sticky surface; stains
