package probe

import "swarph/internal/watchdog/inventory"

// Inventory lists the machine's sessions now.
func (m *Machine) Inventory() *inventory.Inventory { return inventory.Take(m.forInventory()) }

func (m *Machine) forInventory() inventory.Machine {
	return inventory.Machine{Env: m.Env, Environ: m.Environ, Deadline: m.Deadline, Hung: m.Hung}
}
