package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestSimulateAndBotsGiveTheKeysThatScriptsRead(t *testing.T) {
	p := serve(t, "serve", "--ephemeral", "--walkers", "0")
	for command, keys := range map[string]string{
		"simulate --runs 1": "runs violations handovers crashes digest",
		"bots --count 1 --for 200ms --connect " + p.Listen: "connected disconnects mean_in_view kbit_per_client decode_errors longest_silence_ms",
	} {
		got := figures(t, strings.Fields(command)...)
		for key := range strings.FieldsSeq(keys) {
			if _, present := got[key]; !present {
				t.Errorf("%s has no %s in %v", command, key, got)
			}
		}
	}
	p.interrupt(t)
}

func TestGenerateWritesToAFileWhatItWouldPrint(t *testing.T) {
	_, printed, _ := run(t, "generate", "ts")
	file := write(t, "game.ts", printed+"// left from a longer one")
	if code, stdout, stderr := run(t, "generate", "ts", "--out", file); code != 0 || stdout != "" {
		t.Errorf("got %d, %s and %s", code, stdout, stderr)
	}
	if written := read(t, file); written != printed || !strings.Contains(written, "Townsperson") {
		t.Errorf("it printed\n%s\nand wrote\n%s", printed, written)
	}
}

func TestClusterRunsTheGameThatItIsGiven(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the game here is a shell script")
	}
	self, err := os.Executable()
	must(t, err)
	game := write(t, "mygame", fmt.Sprintf("#!/bin/sh\necho $1 >>\"$0.roles\"\nexec '%s' \"$@\"\n", self))
	must(t, os.Chmod(game, 0o700))
	serve(t, "cluster", "--game", game, "--workers", "2", "--walkers", "0", "--data", t.TempDir()).interrupt(t)
	if roles := slices.Sorted(strings.FieldsSeq(read(t, game+".roles"))); fmt.Sprint(roles) != "[gateway worker worker]" {
		t.Errorf("it was run as %v", roles)
	}
	missing := filepath.Join(t.TempDir(), "missing")
	code, _, stderr := run(t, "cluster", "--game", missing, "--data", t.TempDir(), "--listen", freePort, "--admin", freePort)
	if code != 2 || !strings.Contains(stderr, missing) {
		t.Errorf("with no such binary, got %d and %s", code, stderr)
	}
}
