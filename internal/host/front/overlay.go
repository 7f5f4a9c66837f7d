package front

import (
	"errors"
	"math"
	"net/http"
	"slices"
	"strconv"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/host/httpd"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/relevance"
)

// overlayReach is how far round a point an overlay names the cells' owners.
const overlayReach = 320

// overlay gives a game's page what it needs to draw the seams and the rings round a point.
func (f *Front) overlay(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	x, errX := strconv.ParseFloat(query.Get("x"), 64)
	z, errZ := strconv.ParseFloat(query.Get("z"), 64)
	inWorld := math.Hypot(x, z) < 1e9 // false for NaN too
	if errX != nil || errZ != nil || !inWorld {
		httpd.WriteError(w, http.StatusBadRequest, errors.New("ask for /overlay?x=METRES&z=METRES, and perhaps &space=NAME"))
		return
	}
	var cells [][4]int
	view := f.view()
	for _, cell := range stream.AppendCells(nil, geom.Vec3{X: x, Z: z}, overlayReach) {
		owner := view.Owner(query.Get("space"), cell)
		cells = append(cells, [4]int{int(cell.X), int(cell.Z), slices.Index(view.Workers, owner), int(owner)})
	}
	f.mu.Lock()
	s := f.gateway.Settings()
	f.mu.Unlock()
	reach, _ := strconv.ParseFloat(query.Get("ability_range"), 64)
	tiers := map[string][2]float64{}
	for priority := range relevance.Background + 1 {
		t := s.Interest.Tiers(priority)
		tiers[priority.String()] = [2]float64{t.NearRadius, t.FarRadius}
	}
	httpd.WriteJSON(w, http.StatusOK, map[string]any{
		"cell_size": stream.CellSize, "cells": cells, "range": s.Interest.Range, "engagement": s.Observer.EngagementRadius(reach), "tiers": tiers,
	})
}
