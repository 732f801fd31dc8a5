# c
a: &x
  k: [1, yes, "é\n", {m: ~}] # c
  t: |+
    text

b: *x
l:
- n: 0x1F
  <<: *x
- - >-
    f
  - !!str 1e3
? q
: 'it''s'
r: {}
---
d: 2024-01-01 1:2:3
e: !!binary aGk=
