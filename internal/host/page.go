package host

import (
	"errors"
	"math"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/stream"
	"github.com/throng/throng/relevance"
)

// allowPages lets a page read an answer if it is from another gateway, or from the visitor's own machine, such as a development server's.
func (f *front) allowPages(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Vary", "Origin")
		if origin, err := url.Parse(r.Header.Get("Origin")); err == nil && (origin.Hostname() == "localhost" || net.ParseIP(origin.Hostname()).IsLoopback() || f.isGateway(origin)) {
			w.Header().Set("Access-Control-Allow-Origin", origin.String())
			w.Header().Set("Access-Control-Allow-Headers", "Content-Type")
		}
		if r.Method == http.MethodOptions {
			w.WriteHeader(http.StatusNoContent)
		} else {
			next(w, r)
		}
	}
}

func (f *front) view() *directory.View {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.node == nil {
		return &directory.View{}
	}
	return f.node.View()
}

func (f *front) isGateway(origin *url.URL) bool {
	return slices.ContainsFunc(f.view().Members, func(m directory.Member) bool {
		public, err := url.Parse(m.Public)
		return err == nil && public.Host != "" && public.Scheme == origin.Scheme && public.Host == origin.Host
	})
}

// overlayReach is how far round a point an overlay names the cells' owners.
const overlayReach = 320

// overlay gives a game's page what it needs to draw the seams and the rings round a point.
func (f *front) overlay(w http.ResponseWriter, r *http.Request) {
	query := r.URL.Query()
	x, errX := strconv.ParseFloat(query.Get("x"), 64)
	z, errZ := strconv.ParseFloat(query.Get("z"), 64)
	if errX != nil || errZ != nil || !(math.Hypot(x, z) < 1e9) {
		writeError(w, http.StatusBadRequest, errors.New("ask for /overlay?x=METRES&z=METRES, and perhaps &space=NAME"))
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
	writeJSON(w, http.StatusOK, map[string]any{
		"cell_size": stream.CellSize, "cells": cells, "range": s.Interest.Range, "engagement": s.Observer.EngagementRadius(reach), "tiers": tiers,
	})
}
