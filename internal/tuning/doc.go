// Package tuning reads changes to the settings from files and the environment, applies them, and checks the result.
// The settings themselves are in the public package settings, and the table of their keys is in tuning/keys.
//
// It is given the bytes of a file and the variables of an environment. It opens nothing, and knows of no running server.
package tuning
