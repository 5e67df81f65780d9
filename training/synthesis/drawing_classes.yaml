# The kind of each file in drawings/, as file stems or glob patterns. Model-labelled from contact
# sheets. The first match counts, and a file without one is not used. The files in drawings/gtsrb
# are named by class number.
speed_limit: AT_52_10a* FR_B14* PL_B_33 BE_C43
end_of_limit: AT_52_10b* BE_C45 FR_B33* PL_B_34
end_of_all_limits: AT_52_11 BE_C46 FR_B31 PL_B_42
zone: AT_52_11a* BE_F4a DE_274_1 DE_274_1_20 FR_B30* FR_zone30 PL_B_43 274.1 274.1-20
end_of_zone: AT_52_11b* BE_F4b DE_274_2 DE_274_2_20 FR_B51 PL_B_44 274.2 274.2-20
min_speed: PL_C_14 FR_B25 275
end_of_min_speed: PL_C_15 279
town_start: PL_D_42 PL_urban BE_F1a BE_F1b 310
town_end: PL_D_43 BE_F3a BE_F3b BE_F3 311
motorway: PL_D_9 BE_F5 AT_8a FR_C207 DE_330_1 330.1
end_of_motorway: PL_D_10 BE_F7 AT_8b DE_330_2 330.2
expressway: PL_D_7 BE_F9 AT_8c FR_C107 DE_331_1 331.1
end_of_expressway: PL_D_8 BE_F11 AT_8d DE_331_2 331.2
living_street: PL_D_40 PL_living BE_F12a AT_53_9c DE_325_1 325.1
end_of_living_street: PL_D_41 BE_F12b DE_325_2 325.2
pedestrian_zone: BE_F103 AT_53_9a FR_B54 DE_242_1 242.1
end_of_pedestrian_zone: BE_F105 DE_242_2 242.2
yield: AT_52_23 BE_B1 DE_205 PL_A_7
stop: AT_52_24 BE_B5 DE_206 FR_AB4 PL_B_20
priority_road: AT_52_25a BE_B9 DE_306 FR_AB6 PL_D_1
end_of_priority_road: AT_52_25b BE_B11 DE_307 FR_AB7 PL_D_2 307
priority_next_junction: AT_50_4 BE_B15 DE_301 FR_AB2 PL_A_6a
side_road_left: PL_A_6c
side_road_right: PL_A_6b
merge_left: PL_A_6e
merge_right: PL_A_6d
crossroads: PL_A_5 BE_B17 AT_50_3 FR_AB1 DE_102 102
give_way_to_oncoming: PL_B_31 BE_B19 AT_52_5 FR_B15 208
priority_over_oncoming: PL_D_5 BE_B21 AT_53_7a FR_C18 308
no_entry: AT_52_2 BE_C1 DE_267 FR_B1 PL_B_2
no_vehicles: AT_52_1 BE_C3 DE_250 FR_B0 PL_B_1
no_motor_vehicles: PL_B_3 PL_B_3_4 BE_C5 BE_C5___C7 AT_52_6a AT_52_6c FR_B7a DE_251 DE_260 251 260
no_trucks: AT_52_7a_1 AT_52_7a_2* BE_C23 DE_253 FR_B8 PL_B_5
no_buses: PL_B_3a BE_C22 AT_52_7f_1 FR_B9f DE_257_54 257-54
no_motorcycles: PL_B_4 PL_B_10 BE_C7 BE_C9 AT_52_6b AT_52_8b FR_B9g FR_B9h DE_255 255 257-50
no_bicycles: PL_B_9 BE_C11 AT_52_8c FR_B9b DE_254 254
no_pedestrians: PL_B_41 BE_C19 AT_52_14b FR_B9a DE_259 259
no_tractors: PL_B_6 FR_B9d 257-58
no_trailers: PL_B_7 FR_B9i
no_carts: PL_B_8 BE_C13 FR_B9c 257-52
no_dangerous_goods: PL_B_13a BE_C24a FR_B18c DE_261 261
no_horn: PL_B_29 AT_52_14 FR_B16
no_left_turn: PL_B_21 BE_C31 AT_52_3a FR_B2a
no_right_turn: PL_B_22 AT_52_3b FR_B2b
no_u_turn: PL_B_23 BE_C33 AT_52_3c FR_B2c 272
no_passing: AT_52_4a BE_C35 DE_276 FR_B3 PL_B_25
end_of_no_passing: AT_52_4b BE_C37 FR_B34 PL_B_27
no_passing_trucks: AT_52_4c BE_C39 DE_277 FR_B3a PL_B_26
end_of_no_passing_trucks: AT_52_4d BE_C41 PL_B_28
no_stopping: PL_B_36 BE_E3 AT_52_13b FR_B6d DE_283 DE_283_[123]0 283 283-?[01]
no_parking: PL_B_35 PL_B_37 BE_E1 BE_E11 BE_E5 BE_E7 AT_52_13a FR_B6a? DE_286 286 286-?0
max_height: PL_B_16 BE_C29 AT_52_9b* FR_B12 DE_265* 265*
max_width: PL_B_15 BE_C27 AT_52_9a* FR_B11 DE_264* 264*
max_length: PL_B_17 BE_C25 FR_B10a DE_266* 266
max_weight: PL_B_18 BE_C21 AT_52_9c* FR_B13 DE_262* 262
max_axle_load: PL_B_19 AT_52_9d* FR_B13a DE_263* 263
ahead_only: BE_D1 FR_B21b PL_C_5
turn_left: FR_B21c2 PL_C_4
turn_right: FR_B21c1 PL_C_2
left_here: PL_C_3 FR_B21_2 211-10
right_here: PL_C_1 FR_B21_1 211
ahead_or_left: FR_B21d2 PL_C_7
ahead_or_right: BE_D3 FR_B21d1 PL_C_6
left_or_right: PL_C_8 FR_B21e 214-30
keep_left: FR_B21a2 PL_C_10
keep_right: DE_222 FR_B21a1 PL_C_9
pass_either_side: PL_C_11
roundabout: BE_D5 DE_215 PL_C_12
cycle_path: PL_C_13 BE_D7 AT_52_16 FR_B22a DE_237 237
end_of_cycle_path: PL_C_13a AT_52_16a
footpath: PL_C_16 BE_D11 AT_52_17 FR_B22b DE_239 239
shared_path: PL_C_13_16 BE_D10 AT_52_17a_a DE_240 240
segregated_path: BE_D9 DE_241_3? 241-3?
bus_lane: PL_D_11 PL_D_12 FR_B27a DE_245 245
snow_chains: PL_C_18 AT_52_22 FR_B26 DE_268 268
general_caution: AT_50_16 BE_A51 DE_101 FR_A14 PL_A_30
curve_left: AT_50_2b BE_A1a DE_103_10 PL_A_2
curve_right: AT_50_2a BE_A1b DE_103_20 FR_A1a PL_A_1
double_curve: AT_50_2d BE_A1c PL_A_4
double_curve_right: AT_50_2c BE_A1d FR_A1c PL_A_3 105-20
bumpy_road: AT_50_1 BE_A13 FR_A2a PL_A_11
hump: PL_A_11a BE_A14
slippery_road: AT_50_10 BE_A15 PL_A_15
ice_or_snow: PL_A_32
loose_gravel: PL_A_28 BE_A17 101-52
soft_verge: PL_A_31
falling_rocks: PL_A_25 BE_A19 AT_50_10b FR_A19 101-15 101-25
steep_ascent: PL_A_23 BE_A5 AT_50_7a* 110-1[02]
steep_descent: PL_A_22 BE_A3 AT_50_7__* FR_A16 108-1[02]
crosswind: PL_A_19 BE_A37 AT_50_10a FR_A24 117-?0
road_narrows: PL_A_12a BE_A7a AT_50_8a FR_A3 120
road_narrows_left: PL_A_12c BE_A7b AT_50_8b 121-20
road_narrows_right: AT_50_8c BE_A7c FR_A3a PL_A_12b
road_works: AT_50_9 BE_A31 PL_A_14
traffic_signals: AT_50_15 BE_A33 FR_A17 PL_A_29
two_way_traffic: PL_A_20 BE_A39 AT_50_14 FR_A18 125
roundabout_ahead: PL_A_8 AT_50_3a FR_AB25
queues: PL_A_33 124
pedestrians: PL_A_16 BE_A21 AT_50_11 FR_A13b 133-20 101-11 101-21
children: AT_50_12 BE_A23 DE_136_10 FR_A13a PL_A_17 136-20
bicycles: AT_50_11a BE_A25 DE_138_10 FR_A21 PL_A_24 138-20
wild_animals: AT_50_13b BE_A27 DE_142_10 FR_A15b PL_A_18b 142-20
farm_animals: PL_A_18a BE_A29 AT_50_13a FR_A15a1 101-12 101-22
trams: PL_A_21 BE_A49 FR_A9b
level_crossing_gated: PL_A_9 BE_A41 AT_50_6a FR_A7
level_crossing_ungated: PL_A_10 BE_A43 AT_50_6b FR_A8 151
rail_cross: DE_201_5? AT_6d
pedestrian_crossing: PL_D_6 PL_D_6b BE_F49 AT_53_2a AT_53_2c FR_C20a DE_350_[12]0 350-?0
cycle_crossing: PL_D_6a BE_F50 AT_53_2b
one_way: PL_D_3 BE_F19 FR_C12
one_way_left: DE_220_10 220-10
one_way_right: DE_220_20 220-20
dead_end: PL_D_4a PL_D_4b BE_F45 BE_F45b AT_53_11 FR_C13a DE_357* 357*
parking: >-
  PL_D_18 PL_D_18a PL_D_18b BE_E9[a-h] BE_F59 AT_53_1a FR_C1b FR_C1c DE_314 DE_314_[1235]0
  DE_315_* 314 314-?0 315-*
bus_stop: PL_D_15 PL_D_16 PL_D_17 FR_C6 DE_224 224
fuel: PL_D_23 BE_F63 FR_CE15a FR_CE15c 365-52 365-53 365-54
hospital: PL_D_21 BE_F53
speed_camera: PL_D_51
tunnel: PL_D_37 BE_F8 FR_C111 327
other_sign: >-
  PL_A_13 PL_A_26 PL_A_27 PL_A_34 PL_B_11 PL_B_12 PL_B_24 PL_B_30 PL_B_32* PL_B_T_? PL_C_16a
  PL_C_19 PL_D_13 PL_D_14 PL_D_19 PL_D_20 PL_D_21a PL_D_2[4-9]* PL_D_3[0-6]* PL_D_4[6-9]
  PL_D_5[02-5] PL_T_16* BE_A9 BE_A11 BE_A35 BE_C15 BE_C17 BE_C48 BE_D13 BE_F1[357] BE_F2[1357]*
  BE_F3[1-9]* BE_F4[137] BE_F6[1579] BE_F7? BE_F8? BE_F9[1357] BE_M* AT_54* FR_CE[2-8]* FR_CE1[0246-8]
  FR_C27 FR_C5 FR_M[1235]* DE_10[0-6]?_* DE_244_? DE_43? DE_44* DE_460* DE_62* 101-[12]0 101-5[345]
  15[679]-* 162-* 223.* 229* 238 244.? 269 270.? 273 356 363 365-5[015-9] 365-6* 386* 39? 4[0-6]*
