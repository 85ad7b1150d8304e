# Each raises an event of the kind "watch" on his/events when its condition comes to hold.
# Copy this file, and pass it as `watch_file:=`. Add `person: Anna` to watch one person only.
# This is no safety device: an event can be late, missing or wrong.

- name: on the floor for more than a minute
  condition: lasting(on(objects("floor")), 60)

- name: no movement for two hours
  condition: lasting(not moving(), 7200)

- name: left the bed at night
  condition: ends(on(objects("bed"))) and hours("22:00", "07:00", "every")

- name: entered the kitchen
  condition: starts(inside(area("kitchen")))
