import assert from 'node:assert/strict'
import test from 'node:test'
import { freeSlots } from '../calendar.mjs'

const stretches = text => Object.freeze(text.split(' ').map(each => Object.freeze(each.split(',').map(Number))))
const free = (busy, least) => freeSlots(stretches(busy), [0, 200], least).join(' ')

test('unordered, nested and touching', () => assert.equal(free('100,150 20,90 30,40 90,95'), '0,20 95,100 150,200'))
test('outside the day', () => assert.equal(free('-50,10 190,400 300,500'), '10,190'))
test('an empty stretch splits nothing', () => assert.equal(free('50,50'), '0,200'))
test('short ones are left out', () => assert.equal(free('10,20 29,200', 10), '0,10'))
