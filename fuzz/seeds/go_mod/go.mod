module "example.com/m" // comment

go 1.21.0

require (
	a.io/b v1.2.3-0.20240101-abc+incompatible // indirect
	`a.io/c` v0.1.0
)

replace a.io/b v1.2.3 => ../b
replace a.io/c => a.io/d v2.0.0
use ./x
exclude ()
