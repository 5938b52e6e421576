// Package api holds Gantry's own description of the APIs that other projects
// own, one subpackage for each API group.
//
// The types have two uses. `make generate` turns them into the stand-in CRDs
// in config/crd, for the sandbox and for work without a cluster. And code reads
// objects through them as typed views. Nothing is ever written back through a
// view, so a field that is missing here is never lost.
package api
