package cli

import (
	"cmp"
	"fmt"
	"net"
	"strconv"

	"github.com/spf13/cobra"
)

// CountVar adds a flag for a whole number, which is refused unless it is from low to high.
func CountVar(cmd *cobra.Command, p *int, name string, value, low, high int, usage string) {
	*p = value
	cmd.Flags().Var(&count{value: p, low: low, high: high}, name, usage)
}

type count struct {
	value     *int
	low, high int
}

func (c *count) String() string { return strconv.Itoa(*c.value) }

func (c *count) Type() string { return "N" }

func (c *count) Set(text string) error {
	n, err := strconv.Atoi(text)
	if err != nil || n < c.low || n > c.high {
		return fmt.Errorf("it must be a whole number from %d to %d", c.low, c.high)
	}
	*c.value = n
	return nil
}

// AddressVar adds a flag for HOST:PORT.
func AddressVar(cmd *cobra.Command, p *string, name, value, usage string) {
	*p = value
	cmd.Flags().Var((*address)(p), name, usage)
}

type address string

func (a *address) String() string { return string(*a) }

func (a *address) Type() string { return "HOST:PORT" }

func (a *address) Set(text string) error {
	_, port, err := net.SplitHostPort(text)
	if err == nil {
		_, err = strconv.ParseUint(port, 10, 16)
	}
	if err != nil {
		return fmt.Errorf("it must be HOST:PORT, such as %s", cmp.Or(*a, "127.0.0.1:7779"))
	}
	*a = address(text)
	return nil
}
