// Why a check's output gives no number.

export const READINGS = {}
